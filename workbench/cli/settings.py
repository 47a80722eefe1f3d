"""The options that choose a method, its stakes and its validation: the window's Rule dock."""

from __future__ import annotations

import argparse
from typing import Any

import msgspec

from algorithms.assess.validation import Validation
from algorithms.base.errors import InputError
from algorithms.base.options import Option, describe
from algorithms.methods import Method, method_named
from algorithms.stakes import Stakes
from workbench.analysis import spelling
from workbench.analysis.kinds import KINDS, kind_for
from workbench.analysis.pipeline import validation_of
from workbench.analysis.settings import Settings
from workbench.cli import console
from workbench.cli.columns import number
from workbench.cli.parser import Parser, plain_help

_SWITCH = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}


def declare_settings(parser: Parser) -> None:
    group = parser.add_argument_group("the rule")
    add = group.add_argument
    usual, for_target = (kind_for(None, has_target).default_method for has_target in (False, True))
    defaults = f"{usual} for a label, spec where the label only restates the spec limits, and {for_target} for a target"
    add("--method", metavar="NAME", help=f"See below. By default {defaults}.")
    declare_set(group, "One of the method's options.")
    add("--cost", type=_amount, action="append", metavar="CLASS=V", help="The cost of misjudging a true CLASS (1).")
    add("--loss", type=_loss, action="append", metavar="TRUE:DECIDED=V", help="One cell of the loss matrix.")
    add("--prior", type=_prior, action="append", metavar="CLASS=P", help="A class's real rate, as 0.02 or 2%%.")
    add("--reject-cost", type=number, metavar="V", help="Give no decision where deciding is expected to cost more.")
    add("--undecided", metavar="CLASS", help="The class for rows that would get no decision.")
    add(
        "--novelty",
        action=argparse.BooleanOptionalAction,
        help="Give no decision on rows unlike the training rows (on). Also --set novelty=false.",
    )
    add = parser.add_argument_group("validation").add_argument
    scheme, folds, seed = describe(Validation)
    add("--folds", metavar="N|loo", help=f"{folds.help} By default {folds.default}; loo is one row at a time.")
    add("--validation", choices=scheme.choices, help=plain_help(scheme.help))
    add("--seed", metavar="S", help=plain_help(seed.help))
    parser.appendix = _methods_help


def declare_set(group: argparse._ActionsContainer, text: str) -> None:
    group.add_argument("--set", type=_assignment, action="append", metavar="OPTION=VALUE", help=text)


def option_values(given: argparse.Namespace, struct: type[msgspec.Struct]) -> dict[str, Any]:
    """What --set gave, as `options.parse` takes it."""
    kinds = {option.name: option.kind for option in describe(struct)}
    values: dict[str, Any] = dict(given.set or ())
    for name, text in values.items():
        if kinds.get(name) == "texts":
            values[name] = spelling.names(text)
        elif kinds.get(name) == "switch":
            values[name] = _SWITCH.get(text.casefold(), text)
    return values


def chosen_method(given: argparse.Namespace, has_target: bool) -> Method:
    kind = kind_for(given.method, has_target)
    return method_named(given.method or kind.default_method, kind.method_type)


def settings_of(given: argparse.Namespace, has_target: bool) -> Settings:
    """The settings that the options ask for. What does not apply is refused, where the window would set it aside."""
    method, kind = chosen_method(given, has_target), kind_for(given.method, has_target)
    if method.name not in kind.methods:
        others = f" For a target use {', '.join(kind.methods)}." * has_target
        raise InputError(f"{method.name} {kind_for(method.name, not has_target).advice}{others}")
    options = option_values(given, method.options)
    stakes = _stakes(given, options.pop("novelty", None))
    method.learner(options)
    if has_target and stakes != Stakes(novelty=stakes.novelty):
        raise InputError(f"{method.name} predicts a number, so it takes no priors, costs or classes.")
    settings = Settings(stakes=stakes, validation=_validation(given)).with_method(method.name, options)
    validation_of(settings)
    return settings


def options_help(struct: type[msgspec.Struct]) -> list[str]:
    entries = [(f"{option.name}={spelling.setting(option.default)}", _meaning(option)) for option in describe(struct)]
    return console.glossary(entries, indent=4)


def _stakes(given: argparse.Namespace, novelty: str | None) -> Stakes:
    if novelty is not None and novelty.casefold() not in _SWITCH:
        raise InputError(f"novelty cannot be '{novelty}' (choose from true, false).")
    losses: dict[str, dict[str, float]] = {}
    for true, decided, loss in given.loss or ():
        losses.setdefault(true, {})[decided] = loss
    return Stakes(
        priors=dict(given.prior or ()),
        costs=dict(given.cost or ()),
        losses=losses,
        reject_cost=given.reject_cost,
        undecided=given.undecided,
        novelty=given.novelty is not False and _SWITCH[(novelty or "true").casefold()],
    )


def _validation(given: argparse.Namespace) -> dict[str, Any]:
    chosen = {"scheme": given.validation, "folds": given.folds, "seed": given.seed}
    if given.folds is not None and given.folds.casefold() == "loo":
        if given.validation not in (None, "loo"):
            raise InputError(
                f"--folds loo holds out single rows, so it cannot go with --validation {given.validation}."
            )
        chosen |= {"scheme": "loo", "folds": None}
    return {name: value for name, value in chosen.items() if value is not None}


def _assignment(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not (name and sign):
        raise argparse.ArgumentTypeError(f"'{text}' is not OPTION=VALUE")
    return name.strip().replace("-", "_"), value


def _sides(text: str, example: str) -> tuple[str, str]:
    """NAME=VALUE, cut at the last equals sign so that one in a name needs no escape."""
    name, _, value = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"'{text}' should look like {example}")
    return name, value


def _amount(text: str) -> tuple[str, float]:
    name, value = _sides(text, "FAIL=50")
    return name, number(value)


def _prior(text: str) -> tuple[str, float]:
    name, value = _sides(text, "FAIL=0.02")
    return name, number(value[:-1]) / 100 if value.endswith("%") else number(value)


def _loss(text: str) -> tuple[str, str, float]:
    pair, value = _sides(text, "FAIL:PASS=50")
    classes = [spelling.unescaped(part) for part in spelling.parts(pair, ":")]
    if len(classes) != 2:
        raise argparse.ArgumentTypeError(f"'{text}' should look like FAIL:PASS=50 (write \\: for a colon in a name)")
    return classes[0], classes[1], number(value)


def _methods_help() -> str:
    lines = ["methods, and their options for --set with the defaults:"]
    for kind in KINDS:
        for method in kind.methods.values():
            about = f"{method.title}. {method.summary}" + " Needs --target." * kind.for_target
            lines += ["", *console.glossary([(method.name, about)]), *options_help(method.options)]
    return "\n".join(lines)


def _meaning(option: Option) -> str:
    return f"{option.help} One of: {', '.join(option.choices)}." if option.choices else option.help
