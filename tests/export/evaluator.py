"""A rule file's evaluator that follows docs/rule-file.md and the schema, and knows nothing else of the product."""

import json
import math
import operator
import re
import sys

import numpy as np

from tests.export.curve_evaluator import flaw_of, measured, samples_of


def load(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not strict JSON")

    rule = json.loads(text, parse_constant=refuse)
    if rule["version"] == 1:
        upgrade(rule)
    assert (rule["format"], rule["version"]) == ("quadric-rule", 2)
    rule["inputs"] = [one for each in rule["inputs"] for one in counted_out(each)]
    return rule


def overload(rule, value):
    judges_lapses = rule.get("lapses") or rule["kind"] == "screen" or rule["model"]["form"] in ("spec", "checklist")
    return math.copysign(math.inf, value) if judges_lapses and value in (9.9e37, -9.9e37) else value


def counted_out(entry):
    if "count" not in entry:
        return [entry]
    *_, last = re.finditer(r"\d+", name := entry["name"])
    numbers = (str(int(last[0]) + i * entry.get("step", 1)).zfill(len(last[0])) for i in range(entry["count"]))
    return [entry | {"name": name[: last.start()] + number + name[last.end() :]} for number in numbers]


def evaluate(rule, values, optional=None):
    """(decision, reason, posteriors), or (prediction, reason) and any low and high. `optional` goes by name."""
    codes = {each["name"]: each.get("missing_codes", []) for each in rule.get("reading", {}).get("corrections", [])}
    values = [
        None if "categories" not in each and value in map(float, codes.get(each["name"], [])) else value
        for each, value in zip(rule["inputs"], values, strict=True)
    ]
    values = [overload(rule, value) for value in values]
    if has_unseen_category(rule, values):
        return (rule["policy"]["fallback"], "unseen", None) if "policy" in rule else (None, "unseen")
    inputs = {each["name"]: math.nan if is_gap(v) else v for each, v in zip(rule["inputs"], values, strict=True)}
    for curve in rule.get("curves", []):
        if flaw := flaw_of(curve, samples := samples_of(curve, inputs)):
            return (rule["policy"]["fallback"], flaw, None) if "policy" in rule else (None, flaw)
        inputs["curve", curve["first"]] = curve, samples
    if any(is_undefined(feature["expression"], inputs) for feature in rule["features"]):
        return (rule["policy"]["fallback"], "missing", None) if "policy" in rule else regress(rule, None)
    x = [worked_out(feature["expression"], inputs) for feature in rule["features"]]
    if rule["kind"] == "screen":
        return screen(rule, x)
    if rule["kind"] == "classifier":
        return classify(rule, x, (optional or {}) | inputs)
    return regress(rule, x if all(map(math.isfinite, x)) else None)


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
    if isinstance(expression, dict) and expression["operation"] == "measure":
        curve, samples = inputs["curve", expression["operands"][0]]
        return measured(curve, samples, expression["measure"], np.array(expression.get("values", [])))
    if isinstance(expression, dict) and expression["operation"] == "lookup":
        index = inputs[expression["operands"][0]]
        value = expression.get("gap") if is_gap(index) else expression["values"][int(index)]
        return math.nan if value is None else value
    if isinstance(expression, dict):
        return operated(expression["operation"], *(worked_out(each, inputs) for each in expression["operands"]))
    return inputs[expression] if isinstance(expression, str) else expression


def is_undefined(expression, inputs):
    if not isinstance(expression, dict) or expression["operation"] in ("lookup", "measure"):
        return False
    operands = [worked_out(each, inputs) for each in expression["operands"]]
    own = operated(expression["operation"], *(each if math.isfinite(each) else 1.0 for each in operands))
    return math.isnan(own) or any(is_undefined(each, inputs) for each in expression["operands"])


def operated(name, a, *rest):
    b = rest[0] if rest else a
    if math.isnan(a) or math.isnan(b):
        return math.nan
    if math.isinf(a) or math.isinf(b):
        keeps_a_side = {
            **dict.fromkeys(["add", "subtract", "min", "max"], True),
            "multiply": math.isfinite(a) or math.isfinite(b) or min(a, b) > 0,
            "divide": math.isfinite(b),
            "power": a == math.inf and 0 < b < math.inf,
            **dict.fromkeys(["abs", "sqrt", "exp", "log10", "ln"], a > 0),
        }
        if not keeps_a_side.get(name):
            return a if name == "ln" else math.nan
    try:
        return OPERATIONS[name](a, *rest)
    except OverflowError:
        return math.inf
    except (ValueError, ArithmeticError):
        return math.nan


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


def lapses_of(rule, x):
    """The entries of the row's gaps, and of its readings beyond the range. None where the rule has none."""
    known = {entry["feature"]: entry for entry in rule.get("lapses", {}).get("features", [])}
    gaps = [known.get(j, {}).get("gap") for j, v in enumerate(x) if math.isnan(v)]
    return gaps, [known.get(j, {}).get("over" if v > 0 else "under") for j, v in enumerate(x) if math.isinf(v)]


def scores_with_lapses(rule, x):
    lapses, is_whole = rule.get("lapses", {}), all(map(math.isfinite, x))
    if is_whole or len(x) > 1:
        g = scores(rule["model"] if is_whole else lapses.get("understudy") or rule["model"], x)
    else:
        g = [0.0] * len(rule["classes"])
    terms = [entry["within"] for entry in lapses.get("features", []) if math.isfinite(x[entry["feature"]])]
    terms += [side["log_shares"] for side in lapses_of(rule, x)[1]]
    return [value + sum(term[k] for term in terms) for k, value in enumerate(g)]


def is_unsettled(gaps, g, k):
    leads = [gap["leads"][k] for gap in gaps]
    if None in leads:
        return True
    lead = g[k] - max(value for i, value in enumerate(g) if i != k)
    return sum(gap["weight"] for gap in gaps) > 1 and not lead >= min(leads)


def is_novel(rule, x, readings, k):
    region = rule["guard"][k]
    for entry in rule.get("watch", []):
        value, least, greatest = readings.get(entry["name"], math.nan), entry["least"][k], entry["greatest"][k]
        if (least is not None and value < least) or (greatest is not None and value > greatest):
            return True
    is_usual = all(side and side["usual"][k] for side in lapses_of(rule, x)[1])
    if rule["model"]["form"] == "checklist":
        is_usual |= rule["classes"][k] != rule["model"]["otherwise"]
        if not all(map(math.isfinite, x)):
            return not (is_usual and within(region, x))
    return not (is_usual and within(region, x) and squared_distance(region, x) <= region["limit"])


def verdict(spec, x):
    """The class that the limits give, or None."""
    for test, value in zip(spec["tests"], x, strict=True):
        if math.isinf(value) or value < test.get("low", -math.inf) or value > test.get("high", math.inf):
            return test["fails_as"]
    lacking = [test for test, value in zip(spec["tests"], x, strict=True) if math.isnan(value)]
    is_whole = len(x) - len(lacking) >= spec["fewest"] and all(test.get("optional") for test in lacking)
    return spec["passes_as"] if is_whole else None


def deciding_line(model, x):
    """Its index; the number of lines if none holds; None if one cannot be judged."""

    def holds(limit):
        return x[limit["feature"]] < limit.get("below", -math.inf) or x[limit["feature"]] > limit.get("above", math.inf)

    is_open = False
    for index, line in enumerate(model["lines"]):
        applies = "condition" not in line or holds(line["condition"])
        if applies and holds(line["limit"]):
            return index
        is_open |= math.isnan(x[line["limit" if applies else "condition"]["feature"]])
    return None if is_open else len(model["lines"])


def classify(rule, x, readings):
    policy, classes, model = rule["policy"], rule["classes"], rule["model"]
    fallback, losses, indices = policy["fallback"], policy["losses"], range(len(classes))
    is_spec, is_checklist = model["form"] == "spec", model["form"] == "checklist"
    gaps, sides = ([], []) if is_spec or is_checklist else lapses_of(rule, x)
    line = deciding_line(model, x) if is_checklist else 0
    if None in [*gaps, *sides, line] or (is_spec and verdict(model, x) is None):
        return fallback, "missing", None
    g = scores(model, x) if is_spec or is_checklist else scores_with_lapses(rule, x)
    a = [score + math.log(prior) for score, prior in zip(g, policy["priors"], strict=True)]
    if any(map(math.isnan, a)) or math.isinf(max(a)):
        return fallback, "no_density", None
    shares = [math.exp(value - max(a)) for value in a]
    posteriors = [share / sum(shares) for share in shares]
    expected = [sum(losses[y][s] * posteriors[y] for y in indices) for s in indices]
    if all(is_unsettled(gaps, g, k) for k in indices):
        return fallback, "missing", posteriors
    if is_checklist:
        candidates = {classes.index([*(each["decision"] for each in model["lines"]), model["otherwise"]][line])}
    elif model.get("intervals") and not gaps + sides:
        candidates = {classes.index(winner) for winner in winners(model, x) if winner is not None}
    elif is_spec:
        candidates = {classes.index(verdict(model, x))}
    else:
        candidates = {s for s in indices if expected[s] <= (1 + 1e-10) * min(expected)}
    ranked = sorted((max(losses[s]), s) for s in candidates)
    if not ranked or (len(ranked) > 1 and ranked[-1][0] == ranked[-2][0]):
        return fallback, "tie", posteriors
    choice = ranked[-1][1]
    if is_unsettled(gaps, g, choice):
        return fallback, "missing", posteriors
    if policy["novelty"] and is_novel(rule, x, readings, choice):
        return fallback, "novel", posteriors
    if policy["reject_cost"] is not None and expected[choice] > policy["reject_cost"]:
        return fallback, "doubt", posteriors
    return classes[choice], None, posteriors


def screen(rule, x):
    model, classes, is_off, held = rule["model"], rule["classes"], False, []
    for own, value in zip(model["bounds"], x, strict=True):
        value = own.get("over" if value > 0 else "under", value) if math.isinf(value) else value
        is_off |= value < own["low"] or value > own["high"]
        held.append(value)
    score = 1000 if is_off else min(screen_distance(model, held) / model["limit"], 1000)
    lacking = [own for own, value in zip(model["bounds"], x, strict=True) if math.isnan(value)]
    if score <= 1 and (len(x) - len(lacking) < model["fewest"] or not all(own.get("optional") for own in lacking)):
        return rule["policy"]["fallback"], "missing", None
    good, shares = classes.index(model["passes_as"]), list(rule["policy"]["priors"])
    shares[1 - good] *= ((1 + score) / 2) ** 8
    return classes[good if score <= 1 else 1 - good], None, [share / sum(shares) for share in shares]


def screen_distance(model, x):
    x = np.array([warp(entry, value) for entry, value in zip(model["warps"], x, strict=True)])
    clusters, gaps = model["clusters"], np.isnan(x)
    if gaps.all():
        return 0
    if model["shape"] in ("limits", "lots"):
        own = clusters[int(x[-1]) if model["shape"] == "lots" and not gaps[-1] else 0]
        return np.nanmax(abs(x - own["centre"]) * own["diagonal"])
    if model["shape"] != "neighbours":
        return math.sqrt(min(squared_distance(own, x) + own.get("penalty", 0) for own in clusters))
    W = np.diag(clusters[0]["diagonal"])
    for i, row in enumerate(clusters[0].get("below", []), 1):
        W[i, :i] = row
    z, free = W @ np.nan_to_num(x - clusters[0]["centre"]), np.linalg.qr(W[:, gaps])[0]
    offsets = sorted(z - free @ (free.T @ z) - model["rows"], key=lambda offset: offset @ offset)[:20]
    squares = np.square(offsets).sum(axis=1)
    if not squares[0]:
        return 0.0
    weights = squares[0] / squares - squares[0] / squares[-1]
    mean = weights @ offsets / (weights.sum() + 0.01)
    return math.sqrt(mean @ mean + squares[0] / 10)


def within(box, x):
    return all(box["lows"][j] <= value <= box["highs"][j] for j, value in enumerate(x) if math.isfinite(value))


def weighted(weights, x, centre):
    return sum(weight * (x[j] - centre[j]) for j, weight in enumerate(weights))


def marginal(normal, x):
    """The normal density of the finite features, from their block of the covariance; and those features."""
    kept, W = np.isfinite(x), np.diag(normal["diagonal"])
    for i, row in enumerate(normal.get("below", []), 1):
        W[i, :i] = row
    root = np.linalg.inv(W / W.diagonal())[kept]
    W = np.linalg.inv(np.linalg.cholesky(root @ root.T)) * W.diagonal()[kept]
    below = [row[:i] for i, row in enumerate(W.tolist()) if i]
    reduced = {"centre": np.array(normal["centre"])[kept].tolist(), "diagonal": W.diagonal().tolist(), "below": below}
    return reduced, np.array(x)[kept].tolist()


def squared_distance(normal, x):
    if not all(map(math.isfinite, x)):
        normal, x = marginal(normal, x)
    total = 0
    for i, value in enumerate(x):
        z = normal["diagonal"][i] * (value - normal["centre"][i])
        if i and normal.get("below"):
            z += weighted(normal["below"][i - 1], x, normal["centre"])
        total += z * z
    return total


def log_normal(normal, x):
    if not all(map(math.isfinite, x)):
        normal, x = marginal(normal, x)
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
        case "checklist":
            return [shares[deciding_line(model, x)] for shares in model["log_shares"]]
        case "line":
            return scores(model["densities"], [weighted(model["weights"], x, model["centre"])])
        case "spec":
            return [row[model["classes"].index(verdict(model, x))] for row in model["log_shares"]]
        case "parzen":
            return parzen(model, x)
        case "warped":
            return scores(model["inner"], [warp(entry, x[j]) for j, entry in enumerate(model["warps"])])
        case "radial":
            return radial(model, x)[0]
        case "trees":
            return [0, *np.sum([leaf(model, t, 0, x) for t in range(len(model["cuts"]))], axis=0)]
        case "average":
            return average(model, x)
    raise ValueError(f"the manual has no form {model['form']}")


def leaf(model, t, node, x):
    if node >= len(model["cuts"][t]):
        return np.array(model["leaves"][t][node - len(model["cuts"][t])])
    value, share = x[model["features"][t][node]], model["shares"][t][node]
    if math.isfinite(value):
        return leaf(model, t, 2 * node + (2 if value > model["cuts"][t][node] else 1), x)
    return (1 - share) * leaf(model, t, 2 * node + 1, x) + share * leaf(model, t, 2 * node + 2, x)


def average(model, x):
    members = [scores(own, [x[j] for j in read]) for own, read in zip(model["members"], model["features"], strict=True)]
    powers = [[math.exp(value - max(g)) for value in g] for g in members if math.isfinite(max(g))]
    totals = [sum(own[k] / np.dot(own, model["weights"]) for own in powers) for k in range(len(model["weights"]))]
    return [math.log(total) if total else -math.inf for total in totals]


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
        gaps = [abs(z[j] - value) for j, value in enumerate(row) if math.isfinite(x[j])]
        return math.sqrt(sum(gap * gap for gap in gaps)) if model["distance"] == "euclidean" else sum(gaps)

    distances = [[rho(row) for row in own["rows"]] for own in model["classes"]]
    least = sorted(d for own in distances for d in own)[model["neighbours"]] if model["neighbours"] else 0
    result = []
    for own, found in zip(model["classes"], distances, strict=True):
        h = max(own["width"], least)
        terms = [math.log(own["weights"][i]) + log_kernel(model["kernel"], d / h) for i, d in enumerate(found)]
        result.append(lse(terms) - sum(map(math.isfinite, x)) * math.log(h))
    return result


def log_kernel(kernel, u):
    if kernel in ("gaussian", "exponential"):
        return -u * u / 2 if kernel == "gaussian" else -u
    if not u < 1 - 1e-9:
        return -math.inf
    heights = {"epanechnikov": 1 - u * u, "quartic": (1 - u * u) ** 2, "triangular": 1 - u, "rectangular": 1}
    return math.log(heights[kernel])


def warp(entry, v):
    if entry is None or not math.isfinite(v):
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
