"""Waveforms: each class's typical curve in time and as a spectrum, with what the rule reads marked on it."""

from __future__ import annotations

from typing import ClassVar, Self

import pyqtgraph as pg
from PySide6.QtGui import QColor, QHideEvent

from algorithms.base.phrases import counted
from algorithms.expressions.curves import Curve
from workbench.state.snapshot import Snapshot
from workbench.state.views.graph import plotted
from workbench.state.views.waveforms import BAND_POINTS, Domain, Waves, curves_shown, regions_on, waves_of
from workbench.ui import theme
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel, PlotPanel
from workbench.ui.plain_text import tip
from workbench.ui.plots.graph import keys_of, show_graph
from workbench.ui.plots.header import Key
from workbench.ui.widgets import Choice, ElidedLabel, column, controls, row

SPECTRA = (("spectrum", "Spectrum"), ("envelope", "Envelope spectrum"))
SPECTRA_HELP = "The envelope spectrum shows how often the level swells, as at each blow of a damaged bearing."
ABOUT = "Lines are typical of each class, and 80% of its rows lie in its shade."


def curves_in(snapshot: Snapshot) -> list[Curve]:
    rule = snapshot.entry.applied.stored.rule if snapshot.entry and snapshot.entry.applied else None
    return curves_shown(snapshot.problem, rule) if snapshot.problem else []


class WavePanel(PlotPanel):
    """One of the two plots. Until the user chooses, it shows the channel and domain that the rule reads most."""

    domains: ClassVar[tuple[Domain, ...]]

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.channel: str | None = None
        self.domain: Domain | None = None
        self.waves: Waves | None = None
        self.marked: list[tuple[str, float, float]] = []
        self.setLayout(column(self.plot))

    @classmethod
    def suits(cls, snapshot: Snapshot) -> bool:
        return bool(curves_in(snapshot))

    def take_choices(self, other: Self) -> None:
        self.channel, self.domain = other.channel, other.domain

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.problem, snapshot.outcome, snapshot.selection

    def wanted(self, snapshot: Snapshot) -> tuple[Curve, Domain]:
        rule = snapshot.outcome.rule if snapshot.outcome else None
        curve = max(curves_in(snapshot), key=lambda each: (each.name == self.channel, len(regions_on(each, rule))))
        read = [region.domain for region in regions_on(curve, rule)]
        return curve, self.domain or max(self.domains, key=read.count)

    def present(self, snapshot: Snapshot) -> None:
        problem, (curve, domain), known = snapshot.problem, self.wanted(snapshot), self.waves
        assert problem is not None
        if known and (known.problem, known.curve, known.domain) == (problem, curve, domain):
            self.session.jobs.drop(self)
            self._draw(known)
        else:
            self.compute(lambda monitor: waves_of(problem, curve, domain, monitor), self._draw)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.session.jobs.drop(self)
        self.waves = None  # or it would keep a closed data set alive

    def _draw(self, waves: Waves) -> None:
        snapshot, plot, colours, graph = self.snapshot, self.plot, theme.current(), waves.graph
        if snapshot.problem is not waves.problem:
            return
        self.waves, self.marked = waves, waves.spans(snapshot.outcome.rule if snapshot.outcome else None)
        show_graph(plot, graph)
        ink = QColor(colours.text)
        for name, low, high in self.marked:
            ends = graph.x.position(low), graph.x.position(high)
            mark = pg.LinearRegionItem(
                ends, movable=False, brush=theme.faded(ink, 0.09), pen=plot.pen(theme.faded(ink, 0.35))
            )
            plot.add(mark, 5).setToolTip(tip(name))
        xs, chosen = waves.of_rows(snapshot.selection)
        for number, ys in zip(snapshot.selection.tolist(), chosen, strict=False):
            width = 1.6 if len(xs) <= BAND_POINTS else 1.0
            plot.curve(f"Row {number + 1}", xs, plotted(graph.y.feature, ys), theme.faded(ink, 0.75), width).setZValue(
                25
            )
        keys = keys_of(graph) + [Key("read by the rule", theme.faded(ink, 0.25), "area")] * bool(self.marked)
        if len(chosen):
            more = f" of {len(snapshot.selection):,}" * (len(chosen) < len(snapshot.selection))
            named = f"Row {snapshot.selection[0] + 1:,}" if len(chosen) == 1 else counted(len(chosen), "row") + more
            keys.append(Key(named, ink, "line"))
        plot.describe("", keys)


class TimePanel(WavePanel):
    title, domains = "Waveforms", ("time",)


class SpectrumPanel(WavePanel):
    title, domains = "Spectra", ("spectrum", "envelope")


class WaveformsPanel(Panel):
    title = "Waveforms"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.time, self.spectrum = TimePanel(hub), SpectrumPanel(hub)
        self.channel, self.domain = Choice("Which channel to show."), Choice(SPECTRA_HELP, SPECTRA)
        self.caption = ElidedLabel(role="muted")
        self.channel.keep_whole()
        self.domain.keep_whole()
        self.channel.chosen.connect(self._choose_channel)
        self.domain.chosen.connect(self._choose_domain)
        plots = row(self.time, self.spectrum, spacing=0)
        plots.setStretch(0, 1)
        plots.setStretch(1, 1)
        self.setLayout(column(controls(self.channel, self.caption, self.domain), plots, spacing=2))

    @classmethod
    def absence(cls, snapshot: Snapshot) -> str:
        return "" if curves_in(snapshot) else "This is for recordings, and for rows that are curves."

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.problem, snapshot.outcome

    def present(self, snapshot: Snapshot) -> None:
        if not (curves := curves_in(snapshot)):
            return
        curve, domain = self.spectrum.wanted(snapshot)
        rule = snapshot.outcome.rule if snapshot.outcome else None
        read = {each.name: dict.fromkeys(region.feature for region in regions_on(each, rule)) for each in curves}
        self.channel.offer([(name, name + f" ({len(own)} in the rule)" * bool(own)) for name, own in read.items()])
        self.channel.show_value(curve.name)
        self.channel.setVisible(len(curves) > 1)
        self.domain.show_value(domain)
        self.caption.setText(f"The rule reads: {'; '.join(read[curve.name])}." if read[curve.name] else ABOUT)

    def _choose_channel(self, name: str) -> None:
        self.time.channel = self.spectrum.channel = name
        self._show_choices()

    def _choose_domain(self, domain: Domain) -> None:
        self.spectrum.domain = domain
        self._show_choices()

    def _show_choices(self) -> None:
        for panel in (self, self.time, self.spectrum):
            panel.present_again()
