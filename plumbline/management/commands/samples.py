from argparse import ArgumentParser
from contextlib import suppress
from threading import Event
from typing import Any

from groundtruth.management.base import PlumblineCommand
from plumbline_core.errors import InputError


class Command(PlumblineCommand):
    help = "Serves the sample bot and shop on this machine, to practise on."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8001, help="default: 8001; 0 takes a free one")

    def handle(self, *, port: int, **options: Any) -> None:
        from plumbline.demo.bot import SampleBot
        from plumbline.demo.loopback import serving
        from plumbline.demo.shop import shop_app

        if not 0 <= port <= 65535:
            raise InputError("--port must be between 0 and 65535.")
        bot, app = SampleBot(), shop_app()
        for release in bot.releases:
            bot.deploy(release)
        app.add_routes(bot.routes())
        with suppress(KeyboardInterrupt), serving(app, port) as url:
            self.stdout.write(
                f"The sample shop is at {url}/ and its chat agent at {url}/v1  (Ctrl-C stops them)"
            )
            self.stdout.flush()
            Event().wait()
