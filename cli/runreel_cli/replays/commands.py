"""`runreel replay` and `runreel fork`."""

from __future__ import annotations

from typing import Annotated

from typer import Exit, Option

from runreel_cli.formats import Format
from runreel_cli.options import DataDirOption, EpisodeArgument, FormatOption
from runreel_cli.replays.options import (
    AllowHostOption,
    AnyOrderOption,
    IgnoreOption,
    LiveToolsOption,
    MaskOption,
    PacedOption,
    ProgramArgument,
    RecordedToolsOption,
    SessionOption,
)


def replay(
    episode: EpisodeArgument,
    command: ProgramArgument = None,
    live_model: Annotated[
        bool, Option("--live-model", help="Call the real model. Tools stay recorded.")
    ] = False,
    live_tools: LiveToolsOption = None,
    recorded_tools: RecordedToolsOption = None,
    mask: MaskOption = None,
    ignore: IgnoreOption = None,
    any_order: AnyOrderOption = False,
    allow_host: AllowHostOption = None,
    paced: PacedOption = False,
    session: SessionOption = False,
    save: Annotated[
        bool, Option("--save", help="Store the run as an episode, though nothing in it is live.")
    ] = False,
    output: FormatOption = Format.TEXT,
    data_dir: DataDirOption = None,
) -> None:
    """Run a program against a recording, with no key or network.

    Exits with 1 on a call that was not recorded, or a recorded one left unused. With no command,
    it gives the episode's grade for replay.
    """
    from runreel_cli.replays.replaying import replay_as_asked
    from runreel_cli.replays.request import Request, options_from_flags

    request = Request(
        episode=episode,
        command=tuple(command or ()),
        live_model=live_model,
        live_tools=tuple(live_tools or ()),
        options=options_from_flags(
            recorded_tools=recorded_tools,
            mask=mask,
            ignore=ignore,
            any_order=any_order,
            allow_host=allow_host,
            paced=paced,
        ),
        with_session=session,
        saves=save,
        data_dir=data_dir,
    )
    raise Exit(0 if replay_as_asked(request, is_json=output is Format.JSON) else 1)


def fork(
    episode: EpisodeArgument,
    at: Annotated[str, Option(metavar="STEP", help="A step's number or node id.")],
    command: ProgramArgument = None,
    result: Annotated[
        str | None, Option(metavar="JSON", help="What the tool returns. Other text is a string.")
    ] = None,
    error: Annotated[
        str | None,
        Option(metavar="TEXT", help="Fail the step, as in 'TimeoutError: slow' or '429: busy'."),
    ] = None,
    reply: Annotated[
        str | None,
        Option(metavar="TEXT", help='What the model says, or JSON with "text" and "tool_calls".'),
    ] = None,
    instructions: Annotated[
        str | None, Option(metavar="TEXT", help="The agent's instructions from this step on.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="The model to call from this step on.")
    ] = None,
    live_tools: LiveToolsOption = None,
    recorded_tools: RecordedToolsOption = None,
    mask: MaskOption = None,
    ignore: IgnoreOption = None,
    paced: PacedOption = False,
    session: SessionOption = False,
    output: FormatOption = Format.TEXT,
    data_dir: DataDirOption = None,
) -> None:
    """Replay up to a step, change it, and go on with the real model.

    Later tools answer from the recording, and run for real only if --live-tools names them. The
    run is stored beside its origin.
    """
    from runreel_cli.replays.replaying import replay_as_asked
    from runreel_cli.replays.request import Request, options_from_flags

    edits = {"result": result, "error": error, "reply": reply}
    edits |= {"instructions": instructions, "model": model}
    request = Request(
        episode=episode,
        command=tuple(command or ()),
        at=at,
        edits={name: value for name, value in edits.items() if value is not None},
        live_tools=tuple(live_tools or ()),
        options=options_from_flags(
            recorded_tools=recorded_tools,
            mask=mask,
            ignore=ignore,
            paced=paced,
        ),
        with_session=session,
        data_dir=data_dir,
    )
    raise Exit(0 if replay_as_asked(request, is_json=output is Format.JSON) else 1)
