"""A rule file's evaluator that follows docs/rule-file.md step by step, and knows nothing else of the product."""

import json
import math
import operator
import sys


def load(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not strict JSON")

    rule = json.loads(text, parse_constant=refuse)
    if rule["version"] == 1:
        upgrade(rule)
    assert (rule["format"], rule["version"]) == ("quadric-rule", 2)
    return rule


def evaluate(rule, values):
    """(decision, reason, posteriors) or (prediction, reason), with low and high if there is a prediction."""
    if has_unseen_category(rule, values):
        return (rule["policy"]["fallback"], "unseen", None) if rule["kind"] == "classifier" else (None, "unseen")
    x = read(rule, values)
    return classify(rule, x) if rule["kind"] == "classifier" else regress(rule, x)


def upgrade(rule):
    rule["version"], rule["inputs"] = 2, rule["features"]
    for feature in rule["features"]:
        name = feature["name"]
        feature["expression"] = {"operation": "ln", "operands": [name]} if feature.get("logarithm") else name


OPERATIONS = {
    **{name: getattr(math, name) for name in ("log10", "sqrt", "exp", "sin", "cos", "tan", "asin", "acos", "atan")},
    "ln": math.log,
    "abs": abs,
    "min": min,
    "max": max,
    "power": lambda a, b: math.pow(a, b) if a or b else math.nan,
    "atan2": lambda a, b: math.atan2(a, b) if a or b else math.nan,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}


def worked_out(expression, inputs):
    if isinstance(expression, dict) and expression["operation"] == "lookup":
        index = inputs[expression["operands"][0]]
        value = expression.get("gap") if is_gap(index) else expression["values"][int(index)]
        return math.nan if value is None else value
    if isinstance(expression, dict):
        return OPERATIONS[expression["operation"]](*(worked_out(each, inputs) for each in expression["operands"]))
    return inputs[expression] if isinstance(expression, str) else expression


def is_gap(value):
    return value is None or math.isnan(value)


def lookups(expression):
    if isinstance(expression, dict):
        yield from [expression] if expression["operation"] == "lookup" else []
        for operand in expression["operands"]:
            yield from lookups(operand)


def has_unseen_category(rule, values):
    tables = [table for feature in rule["features"] for table in lookups(feature["expression"])]
    return any(
        value not in range(len(each["categories"]))
        or any(table["values"][int(value)] is None for table in tables if table["operands"] == [each["name"]])
        for each, value in zip(rule["inputs"], values, strict=True)
        if each.get("categories") and not is_gap(value)
    )


def read(rule, values):
    numbers = [value for each, value in zip(rule["inputs"], values, strict=True) if not each.get("categories")]
    if any(value is None or not math.isfinite(value) for value in numbers):
        return None
    inputs = {each["name"]: value for each, value in zip(rule["inputs"], values, strict=True)}
    try:
        x = [worked_out(feature["expression"], inputs) for feature in rule["features"]]
    except (ValueError, ArithmeticError):
        return None
    return x if all(map(math.isfinite, x)) else None


def classify(rule, x):
    policy, classes, model = rule["policy"], rule["classes"], rule["model"]
    fallback, losses, indices = policy["fallback"], policy["losses"], range(len(classes))
    if x is None:
        return fallback, "missing", None
    a = [g + math.log(prior) for g, prior in zip(scores(model, x), policy["priors"], strict=True)]
    if any(map(math.isnan, a)) or math.isinf(max(a)):
        return fallback, "no_density", None
    shares = [math.exp(value - max(a)) for value in a]
    posteriors = [share / sum(shares) for share in shares]
    expected = [sum(losses[y][s] * posteriors[y] for y in indices) for s in indices]
    if model.get("intervals"):
        candidates = {classes.index(winner) for winner in winners(model, x) if winner is not None}
    else:
        candidates = {s for s in indices if expected[s] <= (1 + 1e-10) * min(expected)}
    ranked = sorted((max(losses[s]), s) for s in candidates)
    if not ranked or (len(ranked) > 1 and ranked[-1][0] == ranked[-2][0]):
        return fallback, "tie", posteriors
    choice = ranked[-1][1]
    region = rule["guard"][choice]
    if policy["novelty"] and not (within(region, x) and squared_distance(region, x) <= region["limit"]):
        return fallback, "novel", posteriors
    if policy["reject_cost"] is not None and expected[choice] > policy["reject_cost"]:
        return fallback, "doubt", posteriors
    return classes[choice], None, posteriors


def within(box, x):
    return all(box["lows"][j] <= value <= box["highs"][j] for j, value in enumerate(x))


def weighted(weights, x, centre):
    return sum(weight * (x[j] - centre[j]) for j, weight in enumerate(weights))


def squared_distance(normal, x):
    total = 0
    for i, value in enumerate(x):
        z = normal["diagonal"][i] * (value - normal["centre"][i])
        if i and normal.get("below"):
            z += weighted(normal["below"][i - 1], x, normal["centre"])
        total += z * z
    return total


def log_normal(normal, x):
    peak = sum(map(math.log, normal["diagonal"])) - len(x) / 2 * math.log(2 * math.pi)
    return peak - squared_distance(normal, x) / 2


def lse(terms):
    largest = max(terms)
    return largest if largest == -math.inf else largest + math.log(sum(math.exp(term - largest) for term in terms))


def scores(model, x):
    match model["form"]:
        case "linear":
            return [weighted(row, x, model["centre"]) + model["offsets"][k] for k, row in enumerate(model["weights"])]
        case "normals":
            return [log_normal(normal, x) for normal in model["classes"]]
        case "mixtures":
            return [lse([math.log(part["weight"]) + log_normal(part, x) for part in own]) for own in model["classes"]]
        case "line":
            return scores(model["densities"], [weighted(model["weights"], x, model["centre"])])
        case "parzen":
            return parzen(model, x)
        case "warped":
            return scores(model["inner"], [warp(entry, x[j]) for j, entry in enumerate(model["warps"])])
    raise ValueError(f"the manual has no form {model['form']}")


def winners(line, x):
    normals = line["densities"]["classes"]
    if line["densities"]["form"] == "mixtures":
        normals = [part for own in normals for part in own]
    epsilon = 1e-10 / max(normal["diagonal"][0] for normal in normals)
    t, intervals = weighted(line["weights"], x, line["centre"]), line["intervals"]
    p = sum(limit < t - epsilon for limit in intervals["limits"])
    q = sum(limit <= t + epsilon for limit in intervals["limits"])
    return intervals["winners"][p], intervals["winners"][q]


def parzen(model, x):
    if model.get("scales"):
        z = [scale * (x[j] - model["centre"][j]) for j, scale in enumerate(model["scales"])]
    else:
        z = [weighted(row, x, model["centre"]) for row in model["factor"]]

    def rho(row):
        gaps = [abs(z[j] - value) for j, value in enumerate(row)]
        return math.sqrt(sum(gap * gap for gap in gaps)) if model["distance"] == "euclidean" else sum(gaps)

    distances = [[rho(row) for row in own["rows"]] for own in model["classes"]]
    least = sorted(d for own in distances for d in own)[model["neighbours"]] if model["neighbours"] else 0
    result = []
    for own, found in zip(model["classes"], distances, strict=True):
        h = max(own["width"], least)
        terms = [math.log(own["weights"][i]) + log_kernel(model["kernel"], d / h) for i, d in enumerate(found)]
        result.append(lse(terms) - len(x) * math.log(h))
    return result


def log_kernel(kernel, u):
    if kernel in ("gaussian", "exponential"):
        return -u * u / 2 if kernel == "gaussian" else -u
    if not u < 1 - 1e-9:
        return -math.inf
    heights = {"epanechnikov": 1 - u * u, "quartic": (1 - u * u) ** 2, "triangular": 1 - u, "rectangular": 1}
    return math.log(heights[kernel])


def warp(entry, v):
    if entry is None:
        return v
    if entry["form"] == "asinh":
        return math.asinh((v - entry["centre"]) / entry["scale"])
    xs, ys = entry["xs"], entry["ys"]
    for i in range(len(xs) - 1):
        if xs[i] <= v <= xs[i + 1]:
            return ys[i] + (v - xs[i]) * ((ys[i + 1] - ys[i]) / (xs[i + 1] - xs[i]))
    end = 0 if v < xs[0] else -1
    return ys[end] + (v - xs[end]) * ((ys[-1] - ys[0]) / (xs[-1] - xs[0]))


def regress(rule, x):
    if x is None:
        return None, "missing"
    if rule["novelty"] and not within(rule["guard"], x):
        return None, "novel"
    model, interval = rule["model"], rule.get("interval")
    if model["form"] == "radial":
        (v,), highest = radial(model, x)
    else:
        u = [(value - model["centre"][j]) / model["scale"][j] for j, value in enumerate(x)]
        basis = [1, *(math.prod(u[j] for j in term) for term in model["terms"])]
        v = sum(weight * value for weight, value in zip(model["weights"], basis[1:], strict=True)) + model["offset"]
    is_logarithm, largest = rule["target"].get("logarithm"), math.log(sys.float_info.max)
    if not (v <= largest if is_logarithm else math.isfinite(v)):
        return None, "novel"
    half = math.nan
    if interval:
        driver = x[interval["driver"]] if "driver" in interval else v
        parts = [interval["floor"], interval.get("slope", 0) * (driver - interval.get("origin", 0))]
        parts += [weighted(column, basis, [0] * len(basis)) for column in zip(*interval.get("root", []), strict=True)]
        variance = sum(part * part for part in parts)
        if own := interval.get("remoteness"):
            variance += own["near"] ** 2 * (1 - highest) + (own["far"] * max(1 - highest - own["usual"], 0)) ** 2
        half = interval["multiplier"] * math.sqrt(variance)
    prediction, low, high = (math.exp(min(t, largest)) if is_logarithm else t for t in (v, v - half, v + half))
    return prediction, None, low, high


def radial(model, x):
    """The outputs, and the highest bump."""
    z = [(warp(w, v) - c) * s for w, v, c, s in zip(model["warps"], x, model["centre"], model["scales"], strict=True)]
    bumps = [(1 + r) * math.exp(-r) for r in (math.dist(z, centre) for centre in model["centres"])]
    sums = [weighted(weights, bumps, [0] * len(bumps)) for weights in model["weights"]]
    return [total + offset for total, offset in zip(sums, model["offsets"], strict=True)], max(bumps)
