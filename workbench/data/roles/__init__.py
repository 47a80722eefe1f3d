"""Proposing what each column is for, from its name and its values."""

from __future__ import annotations

from dataclasses import replace

from algorithms.base.monitor import Monitor
from algorithms.base.notes import Note, Topic
from workbench.data.classes import has_classes, tidied
from workbench.data.curves import folded, unfolded
from workbench.data.dataset import Dataset, Role
from workbench.data.named_tests import ALSO_FAILED, WAIVED
from workbench.data.roles.categories import is_category
from workbench.data.roles.gaps import without_costly_gaps
from workbench.data.roles.giveaways import without_giveaways
from workbench.data.roles.groups import proposed_group
from workbench.data.roles.labels import proposed_label
from workbench.data.roles.looks import Look, TableTraits
from workbench.data.roles.places import coordinates
from workbench.data.roles.readings import own_role
from workbench.data.vocabulary import Hint

NO_LABEL = (
    "No column looks like a label. Give one the role of label, make a label from a column's limits, "
    "or open one file for each class together."
)
_MARKED = (Role.label, Role.target, Role.group, Role.identifier)


def with_proposed_roles(dataset: Dataset, monitor: Monitor | None = None) -> Dataset:
    """The data set with a role for each column. A label, target, group or identifier keeps its role."""
    if not dataset.curves:
        return _proposed(dataset, monitor or Monitor())
    # A curve is judged as one column, and is always a feature.
    proposed = _proposed(replace(dataset, columns=tuple(folded(dataset.columns))), monitor or Monitor())
    return replace(proposed, columns=unfolded(proposed.columns, dataset.curves))


def _proposed(dataset: Dataset, monitor: Monitor) -> Dataset:
    notes = list(dataset.notes)
    looks = [Look(column, place) for place, column in enumerate(dataset.columns)]
    roles = {look: look.column.role for look in looks if dataset.roles_saved or look.column.role in _MARKED}

    # What has spec limits is a test, even if it never varies or few parts reach it.
    roles |= {look: Role.feature for look in looks if (look.column.limits or look.column.curve) and look not in roles}

    roles |= {look: Role.ignored for look in looks if look.column.name in (ALSO_FAILED, WAIVED) and look not in roles}

    def undecided() -> list[Look]:
        return [look for look in looks if look not in roles]

    table = TableTraits.of(looks)
    roles |= dict.fromkeys(coordinates(undecided(), table), Role.identifier)
    label = next((look for look, role in roles.items() if role == Role.label), None)
    if not label and Role.target not in roles.values():
        has_features = bool(dataset.curves) or any(column.limits for column in dataset.columns)
        has_features = has_features or any(is_category(look) for look in looks[:-1] if not look.column.numeric)
        if label := proposed_label(undecided(), looks, has_features):
            roles[label] = Role.label
        else:
            notes.append(Note(NO_LABEL, Topic.no_label))
    if Role.group not in roles.values() and (group := proposed_group(undecided(), label, monitor)):
        roles[group] = Role.group
    for look in undecided():
        monitor.check()
        roles[look] = own_role(look, table)
    columns = [look.column.used_as(roles[look], logarithm=look.column.logarithm) for look in looks]
    columns = [tidied(column, notes) if has_classes(column) else column for column in columns]
    dataset = replace(dataset, columns=tuple(columns), notes=tuple(notes))
    return dataset if dataset.roles_saved else without_costly_gaps(without_giveaways(dataset))


def with_lot_as_group(dataset: Dataset) -> Dataset:
    """For a file that states every other role: its wafer or lot is the group, if it has several."""
    looks = [Look(column, place) for place, column in enumerate(dataset.columns) if not column.numeric]
    lots = [look for look in looks if look.hint == Hint.BATCH and look.column.role == Role.ignored]
    group = None if dataset.having(Role.group) else proposed_group(lots, None, Monitor())
    columns = (column.used_as(Role.group) if group and column is group.column else column for column in dataset.columns)
    return replace(dataset, columns=tuple(columns))
