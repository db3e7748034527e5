"""Runs every detector over an episode, and weighs what they found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from runreel_core.analysis.context import context_detectors
from runreel_core.analysis.detectors import DETECTORS
from runreel_core.analysis.findings import Analysis, Detector, Finding, Severity
from runreel_core.analysis.gaps import gaps_of
from runreel_core.analysis.guarding import guarded
from runreel_core.analysis.reading.run import Run
from runreel_core.analysis.weighing import replay_point, weighed
from runreel_core.episode import Episode
from runreel_core.mandates import Mandate, fingerprint_of, mandate_detectors, mandate_gaps
from runreel_core.pricing import PriceList

# Raise this whenever the same episode would give another analysis. Stores then redo theirs.
ANALYSIS_VERSION = 3


@dataclass(frozen=True)
class Plugin:
    name: str
    detect: Detector
    # Changes when its code does.
    version: str = ""


class Analyzer:
    """`mandates` are the configured ones. An episode may also carry its own."""

    def __init__(
        self, prices: PriceList, plugins: Sequence[Plugin] = (), mandates: Sequence[Mandate] = ()
    ) -> None:
        self.mandates = tuple(mandates)
        self._others: Sequence[tuple[str, Detector]] = (
            *context_detectors(prices).items(),
            *mandate_detectors(self.mandates).items(),
            *((plugin.name, plugin.detect) for plugin in plugins),
        )
        versions = sorted(f"{plugin.name}@{plugin.version}" for plugin in plugins)
        self.fingerprint = " ".join([str(ANALYSIS_VERSION), fingerprint_of(mandates), *versions])

    @property
    def detector_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*DETECTORS, *(name for name, _ in self._others))))

    def analyze(self, episode: Episode) -> Analysis:
        """Never raises."""
        detectors = [(name, partial(detect, episode)) for name, detect in self._others]
        run = None
        try:
            run = Run(episode)
            gaps = [*gaps_of(run), *mandate_gaps(episode, self.mandates)]
            detectors[:0] = [(name, partial(detect, run)) for name, detect in DETECTORS.items()]
        except Exception as error:
            gaps = [f"Most detectors could not read this episode: {type(error).__name__}."]
        found: list[Finding] = []
        for name, detect in detectors:
            own, faults = guarded(name, detect, len(episode.steps))
            found += own
            gaps += faults
        if run:
            run.release()
        findings, left_out = weighed(found)
        return Analysis(
            findings=findings,
            severity=findings[0].severity if findings else Severity.NONE,
            replay_point=replay_point(episode, findings),
            gaps=(*gaps, *left_out),
        )
