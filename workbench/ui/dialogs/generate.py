"""Making a data set whose truth is known."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import msgspec
import pyqtgraph as pg
from msgspec import Meta
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.options import parse
from algorithms.synthetic import GENERATORS
from workbench.analysis.origin import Origin
from workbench.data.generated import MAX_ROWS, Recipe
from workbench.state.views.generators import Densities, Glimpse, Scatter, glimpse_of, rows_of
from workbench.ui import theme
from workbench.ui.cloud_panel import class_keys, legend_order
from workbench.ui.dialogs.base import Dialog, Words, card
from workbench.ui.hub import Hub
from workbench.ui.option_form import OptionForm, with_entry
from workbench.ui.plain_text import tip
from workbench.ui.plots.graph import show_graph
from workbench.ui.plots.header import Key
from workbench.ui.plots.plot import Plot
from workbench.ui.plots.threshold import Drawing
from workbench.ui.rich_text import paragraph
from workbench.ui.widgets import MARGIN, button, column, enable, explained, label, row

_NAME = Qt.ItemDataRole.UserRole


class SampleOptions(msgspec.Struct, frozen=True):
    rows: Annotated[int, Meta(title="Rows", description="How many rows to make.", ge=1, le=MAX_ROWS)] = 1
    seed: Annotated[int, Meta(title="Seed", description="The same seed always gives the same rows.", ge=0)] = 0


class GenerateDialog(Dialog):
    """Chooses a generator and its options. Each keeps its own settings while the dialog is open."""

    def __init__(
        self, hub: Hub, parent: QWidget | None, accepted: Callable[[Origin], None], recipe: Recipe | None = None
    ) -> None:
        super().__init__(hub, parent, "Generate data", "Generate", "Add these rows as a data set (Enter).")
        self._accepted = accepted
        self.recipe = recipe or Recipe(next(iter(GENERATORS)))
        self._recipes = {name: Recipe(name) for name in GENERATORS} | {self.recipe.name: self.recipe}
        self._items: dict[str, QTreeWidgetItem] = {}
        self._glimpses: dict[str, tuple[Recipe, Glimpse]] = {}
        self.generators = explained(QTreeWidget(), "The kinds of data on offer. Step through them with the arrow keys.")
        self._title, self._summary = label(role="heading"), label(wrap=True)
        self.options, self.draw = OptionForm(), OptionForm()
        self.options.edited.connect(partial(self._enter, self._with_option))
        self.draw.edited.connect(partial(self._enter, self._with_draw))
        self.reseed = button("Another seed", "Draw other rows from the same classes.", self._reseed)
        self.reset = button("Reset", "Go back to this generator's own settings.", self._reset)
        self.plot, self.words = Plot("Preview"), Words("The best that any rule can do", 110)
        self.plot.view.setMouseEnabled(False, False)  # the boundary is worked out for the first view only
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._lay_out()
        self.generators.currentItemChanged.connect(self._choose)
        self._list_generators()
        self._look_ahead()

    def confirm(self) -> None:
        self.accept()
        self._accepted(Origin(recipe=self.recipe))

    def choose(self, name: str) -> None:
        self.generators.setCurrentItem(self._items[name])

    def _lay_out(self) -> None:
        listing = card(self.generators, margin=6)
        listing.setFixedWidth(self.fontMetrics().horizontalAdvance("More features than rows") + 64)
        again = row(self.reseed, self.reset, None)
        about = column(self._title, self._summary, spacing=4)
        settings = card(about, self.options, label("Draw", "heading"), self.draw, again, None, margin=12, spacing=10)
        settings.setFixedWidth(280)
        body = row(listing, card(self.plot, self.words, spacing=0), settings, spacing=8)
        whole = column(body, self.fault, self.buttons, margin=MARGIN, spacing=10)
        whole.setStretch(0, 1)
        self.setLayout(whole)
        self.resize(1160, 640)
        self.generators.setFocus()

    def _list_generators(self) -> None:
        self.generators.setHeaderHidden(True)
        self.generators.setRootIsDecorated(False)
        self.generators.setItemsExpandable(False)
        self.generators.setIndentation(8)
        families: dict[str, QTreeWidgetItem] = {}
        bold = self.font()
        bold.setBold(True)
        for generator in GENERATORS.values():
            if generator.family not in families:
                family = families[generator.family] = QTreeWidgetItem(self.generators, [generator.family])
                family.setFlags(Qt.ItemFlag.ItemIsEnabled)
                family.setFont(0, bold)
                family.setForeground(0, QColor(theme.current().muted))
            item = self._items[generator.name] = QTreeWidgetItem(families[generator.family], [generator.title])
            item.setData(0, _NAME, generator.name)
            item.setToolTip(0, tip(generator.summary))
        for item in (*families.values(), *self._items.values()):
            item.setSizeHint(0, QSize(0, self.fontMetrics().height() + 5))
        self.generators.expandAll()
        self.choose(self.recipe.name)

    def _choose(self, item: QTreeWidgetItem, before: QTreeWidgetItem | None) -> None:
        """Show the chosen generator. A family's heading is skipped, in the direction of the step."""
        if name := item.data(0, _NAME):
            self._change(self._recipes[name])
        elif first := item.child(0):
            above = self.generators.itemAbove(item) if before is first else None
            self.generators.setCurrentItem(above or first)

    def _enter(self, changed: Callable[[str, Any], Recipe], name: str, value: object) -> None:
        if isinstance(value, str | None):
            self.note_entry()
        try:
            self._change(changed(name, value))
        except InputError as error:
            self.complain(str(error))

    def _with_option(self, name: str, value: object) -> Recipe:
        generator = GENERATORS[self.recipe.name]
        given = with_entry(self.recipe.options, name, value)
        options, usual = parse(generator.options, given, generator.title), generator.options()
        own = {key: getattr(options, key) for key in given if getattr(options, key) != getattr(usual, key)}
        return msgspec.structs.replace(self.recipe, options=own)

    def _with_draw(self, name: str, typed: str | None) -> Recipe:
        if typed is None:
            return msgspec.structs.replace(self.recipe, **{name: getattr(Recipe(self.recipe.name), name)})
        draw = parse(SampleOptions, {name: re.sub(r"[,\s](?=\d{3}\b)", "", typed)}, "Draw")
        return msgspec.structs.replace(self.recipe, **{name: getattr(draw, name)})

    def _reseed(self) -> None:
        self._change(msgspec.structs.replace(self.recipe, seed=self.recipe.seed + 1))

    def _reset(self) -> None:
        self._change(Recipe(self.recipe.name))

    def _change(self, recipe: Recipe) -> None:
        generator = GENERATORS[recipe.name]
        self.recipe = self._recipes[recipe.name] = recipe
        self._title.setText(generator.title)
        self._summary.setText(generator.summary)
        self.options.show_options(parse(generator.options, recipe.options, generator.title))
        self.draw.show_options(SampleOptions(rows_of(recipe), recipe.seed))
        self.complain("")
        enable(self.ok, "")
        enable(self.reset, "" if recipe != Recipe(recipe.name) else "These are the generator's own settings.")
        known = self._glimpses.get(recipe.name)
        if known and known[0] == recipe:
            self.drop("preview")
            self._show(*known)
        else:
            self.start("preview", partial(glimpse_of, recipe), partial(self._show, recipe), failed=self._cannot_show)

    def _look_ahead(self) -> None:
        """Work out every generator's picture beforehand, so that stepping to it only draws."""
        recipes, jobs, glimpses = list(self._recipes.values()), self.session.jobs, self._glimpses
        recipes.remove(self.recipe)

        def work(monitor: Monitor) -> None:
            for recipe in recipes:
                found = recipe, glimpse_of(recipe, monitor)
                jobs.publish(monitor, partial(remember, *found))

        def remember(recipe: Recipe, glimpse: Glimpse) -> None:
            glimpses.setdefault(recipe.name, (recipe, glimpse))

        self.start("ahead", work, lambda _: None, delay=0.1)

    def _cannot_show(self, error: InputError) -> None:
        self.plot.show_message(str(error))
        self.words.show_html("")
        enable(self.ok, str(error))

    def _show(self, recipe: Recipe, glimpse: Glimpse) -> None:
        self._glimpses[recipe.name] = recipe, glimpse
        if isinstance(glimpse.picture, Scatter):
            _draw_scatter(self.plot, glimpse.picture)
        elif isinstance(glimpse.picture, Densities):
            _draw_densities(self.plot, glimpse.picture)
        else:
            show_graph(self.plot, glimpse.picture)
        self.words.show_html(paragraph(glimpse.headline, "headline") + paragraph(glimpse.remark, "muted"))


def _draw_scatter(plot: Plot, scatter: Scatter) -> None:
    cloud, keys, ink = scatter.cloud, class_keys(scatter.problem), QColor(theme.current().truth)
    plot.begin(cloud.x, cloud.y)
    for k, key in enumerate(keys):
        crowded = cloud.counts[k] > 1000
        brush, size = theme.faded(key.colour, 0.35 if crowded else 0.7), (5 if crowded else 6.5) + (key.sign != "o")
        dots = pg.ScatterPlotItem(
            *cloud.places[:, cloud.classes == k], pen=None, brush=brush, symbol=key.sign, size=size
        )
        plot.add(dots, 11 - cloud.counts[k] / cloud.counts.max())
    keys = legend_order(keys, scatter.problem)
    if scatter.boundary.size:
        plot.segments(scatter.boundary, ink, 2.6, 18)
        keys.append(Key("true boundary", ink))
    plot.describe("", keys)


def _draw_densities(plot: Plot, densities: Densities) -> None:
    keys, limits, ink = class_keys(densities.problem), densities.intervals.limits, QColor(theme.current().truth)
    drawing = Drawing(plot, densities.profile, keys, keys, densities.priors)
    drawing.draw_classes()
    drawing.draw_intervals(densities.intervals)
    for limit in limits:
        plot.add(pg.InfiniteLine(densities.profile.ruler.position(limit), pen=plot.pen(ink, width=2.6)), 30)
    plot.describe("", legend_order(keys, densities.problem) + [Key("true limit", ink)] * bool(limits))
