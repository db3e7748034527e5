"""What the detectors found."""

from __future__ import annotations

from typing import cast

import strawberry

from runreel_api.schema.common import described, resolved
from runreel_api.schema.opener import EpisodeFields
from runreel_core.analysis.findings import Analysis, Severity


@strawberry.type(description="Something recorded that a finding rests on.")
class Evidence:
    step: int = described("The step that holds it.")
    quote: str = described("Its words, shortened. Empty where the step itself is the evidence.")


@strawberry.type(description="A suspected failure. It never changes a span's status.")
class Finding:
    detector: str = described("What found it, such as `ignored_tool_result`.")
    severity: Severity = described("How much it matters.")
    confidence: float = described("From 0 to 1. A ranking, not a measured probability.")
    message: str = described("One plain sentence.")
    step: int | None = described("Where it went wrong. Null where no step is to blame.")
    evidence: list[Evidence] = described("What it rests on.")


@strawberry.type(description="What the detectors found in an episode, in brief.")
class FindingsSummary:
    severity: Severity = described("That of the worst finding.")
    finding_count: int = described("How many findings there are.")
    top_finding: Finding | None = described("The worst. Null when there is none.")
    analysis_gaps: list[str] = described("What the detectors could not check, and why.")


@strawberry.type
class FindingsFields(EpisodeFields):
    async def _analysis(self) -> Analysis:
        return await self.opener.analysis()

    @resolved(
        "In a list: the findings, where the detectors have run. Otherwise null. "
        "Unlike the other fields of findings, it never waits for them."
    )
    def findings_if_ready(self) -> FindingsSummary | None:
        if not (analysis := self.opener.listed and self.opener.listed.analysis):
            return None
        return FindingsSummary(
            severity=analysis.severity,
            finding_count=len(analysis.findings),
            top_finding=cast("Finding | None", next(iter(analysis.findings), None)),
            analysis_gaps=list(analysis.gaps),
        )

    @resolved("The worst first. They take in every span that has arrived.")
    async def findings(self) -> list[Finding]:
        return cast("list[Finding]", list((await self._analysis()).findings))

    @resolved("The length of `findings`.")
    async def finding_count(self) -> int:
        return len((await self._analysis()).findings)

    @resolved("The first of `findings`. Null when there is none.")
    async def top_finding(self) -> Finding | None:
        return cast("Finding | None", next(iter((await self._analysis()).findings), None))

    @resolved("That of the worst finding.")
    async def severity(self) -> Severity:
        return (await self._analysis()).severity

    @resolved("The step suggested to fork from. Null when there is no finding.")
    async def replay_point(self) -> int | None:
        return (await self._analysis()).replay_point

    @resolved("What the detectors could not check, and why.")
    async def analysis_gaps(self) -> list[str]:
        return list((await self._analysis()).gaps)
