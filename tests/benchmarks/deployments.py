"""The two deployments that the operations benchmarks run on, and how those report."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass, field

from tests.receivers import Receiver
from tests.servers import Installation, PostgreSQL, Redis, Server, idle

KINDS = ["embedded", "postgresql"]
# A second or two of work on 200 × 700 spectra, since MSC and PCR are fitted again in every fold.
HEAVY = {"steps": [{"kind": "msc"}], "model": {"kind": "pcr"}, "validation": {"kind": "loo"}}


@dataclass
class Deployment:
    kind: str
    demo: bool = False
    stack: ExitStack = field(default_factory=ExitStack)

    def __enter__(self):
        with self.stack as stack:
            # Webhooks can reach this receiver, and nothing else.
            self.receiver = stack.enter_context(Receiver())
            variables = {"CALIBWEB_WEBHOOK_HOSTS": self.receiver.url}
            if self.kind == "postgresql":
                self.database = stack.enter_context(PostgreSQL())
                self.redis = stack.enter_context(Redis())
                variables |= {"DATABASE_URL": self.database.url, "REDIS_URL": self.redis.url}
            arguments = ["--web", 2, *["--demo"] * self.demo]  # the default on two cores
            self.site = stack.enter_context(Installation(*arguments, **variables))
            if not self.demo:
                self.site.add_people()
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self.stack.close()

    def add_worker(self, *arguments):
        worker = self.stack.enter_context(idle(Server()))
        worker.launch([*self.site.command, "worker", *arguments], env=self.site.environment)
        return worker


def report(measure):
    """Print the rows of (what, figure, target, met) for each deployment, or for those named."""
    missed = False
    for kind in sys.argv[1:] or KINDS:
        print(f"{kind:48}{'figure':>14}{'target':>14}", flush=True)
        for what, figure, target, met in measure(kind):
            print(f"  {what:46}{figure!s:>14}{target!s:>14}{'' if met else '  MISSED'}", flush=True)
            missed |= not met
    sys.exit(missed)


def exactly(what, figure, target):
    return what, figure, target, figure == target


def noted(what, figure):
    return what, figure, "", True
