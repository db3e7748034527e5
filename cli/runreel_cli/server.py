"""Wires the store, the receivers and the API into one process, and takes them down in order."""

from __future__ import annotations

import gc
import logging
import os
import secrets
import signal
import sys
from contextlib import ExitStack, closing
from importlib.metadata import version

import grpc
import typer

from runreel_api.app import create_app
from runreel_api.schema import ServerInfo
from runreel_cli.access.site import site_for, tokens_for, warn_of_exposure
from runreel_cli.access.tls import tls_for
from runreel_cli.allocator import share_arenas
from runreel_cli.banner import banner, install_command
from runreel_cli.demo import running_demo
from runreel_cli.errors import CommandError
from runreel_cli.http_server import DRAIN_S, serve_http
from runreel_cli.listening import address_of, cannot_listen, ip_of, listen, reachable
from runreel_cli.logs import configure_logs
from runreel_cli.opening import opened
from runreel_cli.replays.strays import objection_to_strays
from runreel_cli.settings import Settings, read_setting
from runreel_cli.stores.opening import place_of_data
from runreel_cli.whereabouts import announcing
from runreel_collector.access import Scope
from runreel_collector.access.grpc import TokenCheck
from runreel_collector.alerts.rules import read_rules
from runreel_collector.alerts.running import alerting
from runreel_collector.ingest import MIB
from runreel_collector.receivers.gateway import Gateway, Recorder, leave_note
from runreel_collector.receivers.grpc import GrpcReceiver
from runreel_collector.resending import read_targets
from runreel_collector.store.base import StoreError
from runreel_core.gateway import with_defaults

logger = logging.getLogger(__name__)

_SPOOL_WAIT_S = 5


def run_server(settings: Settings) -> None:
    share_arenas()
    configure_logs(settings)
    # uvicorn drains on a signal and then raises it again, which has to unwind the stack below.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with ExitStack() as stack:
            _serve(settings, stack)
    except StoreError as error:
        raise CommandError(str(error)) from None
    except KeyboardInterrupt:
        pass


def _serve(settings: Settings, stack: ExitStack) -> None:
    if settings.port == settings.grpc_port != 0:
        raise CommandError(f"--port and --grpc-port cannot both be {settings.port}.")
    # Before any port is taken, so that a server that must not start is never reachable.
    ip = ip_of(settings.host)
    tokens = tokens_for(settings, ip)
    # The demo both sends and reads, which none of the user's tokens need allow.
    demo_token = secrets.token_urlsafe() if settings.demo and any(tokens.values()) else None
    if demo_token:
        tokens[Scope.ADMIN] += (demo_token,)
    site, tls = site_for(settings, tokens), tls_for(settings)
    upstreams = with_defaults(settings.upstreams)
    targets = read_setting(
        "resend", lambda raw: read_targets(raw, upstreams, os.environ), settings.resend
    )
    listener = stack.enter_context(listen(ip, settings.port, "--port"))
    port = listener.getsockname()[1]
    # Only a trial, since gRPC binds for itself but does not say why it could not.
    listen(ip, settings.grpc_port, "--grpc-port").close()

    data = stack.enter_context(opened(settings, spool_wait_s=_SPOOL_WAIT_S))
    store, episodes, ingest = data.store, data.episodes, data.ingest
    detectors = episodes.analyzer.detector_names
    rules = read_setting(
        "alerts", lambda raw: read_rules(raw, detectors, os.environ), settings.alerts
    )
    scheme = "https" if tls else "http"
    url = f"{scheme}://{address_of(reachable(ip), port)}{site.prefix}"
    stack.enter_context(
        alerting(
            rules,
            store,
            episodes,
            idle_s=settings.idle_seconds,
            base_url=site.public_url + site.prefix if site.public_url else url,
            ingest_is_busy=ingest.is_busy,
        )
    )
    episodes.indexer.writer.on_ended = data.sealer.draft
    for worker in (episodes.indexer, data.sealer, data.keeper):
        stack.enter_context(worker.in_background(ingest.is_busy))

    max_request_bytes = settings.max_request_mib * MIB
    receiver = GrpcReceiver(
        ingest, max_request_bytes, [TokenCheck(site.tokens, ingest)] if site.tokens else []
    )
    credentials = grpc.ssl_server_credentials([(tls.key_pem, tls.chain_pem)]) if tls else None
    try:
        grpc_port = receiver.start(address_of(ip, settings.grpc_port), credentials)
    except OSError as error:
        raise cannot_listen(ip, settings.grpc_port, "--grpc-port", error) from None
    stack.callback(receiver.stop, DRAIN_S)

    recorder = stack.enter_context(closing(Recorder(ingest, store, settings.max_queue_mib * MIB)))
    gateway = Gateway(
        upstreams,
        recorder.add,
        max_request_bytes,
        place=recorder.place,
        objection=objection_to_strays,
    )
    leave_note(settings.data_dir, port, upstreams)

    info = ServerInfo(
        version=version("runreel"),
        grpc_port=grpc_port,
        install_command=install_command(),
        has_tls=bool(tls),
    )
    stack.enter_context(announcing(settings.data_dir, url, tls.fingerprint if tls else None))
    # Apart from the rest, so that the demo ends while the server can still take its last spans.
    demo = stack.enter_context(ExitStack())

    def announce() -> None:
        grpc_url = f"{scheme}://{address_of(reachable(ip), grpc_port)}"
        facts = info.version, url, grpc_url, place_of_data(settings)
        if settings.log_format == "json":  # A container's log is both of its streams.
            logger.info("Runreel %s is ready at %s (OTLP/gRPC: %s, data: %s).", *facts)
        else:
            typer.echo(banner(*facts, info.install_command, has_login=bool(site.tokens)))
        warn_of_exposure(site, ip, has_tls=bool(tls), can_resend=bool(targets))
        if settings.demo:
            demo.enter_context(running_demo(url, settings.data_dir, demo_token))

    app = create_app(
        data,
        info,
        max_request_bytes,
        gateway=gateway,
        resend_targets=targets,
        idle_s=settings.idle_seconds,
        site=site,
        query_s=settings.query_seconds,
    )
    # What exists by now lasts as long as the server, so no collection need look at it.
    gc.freeze()
    # A query changes threads many times, and at each it would wait 5 ms behind a long analysis.
    sys.setswitchinterval(0.001)
    secure = {"ssl_context_factory": lambda *_: tls.context} if tls else {}

    def on_stop() -> None:
        demo.close()
        episodes.indexer.writer.give_up_after(DRAIN_S)

    serve_http(app, listener, settings, announce, on_stop, **secure)
