"""What runs and an idle stack would cost, from their recorded calls and us-east-1 list prices."""

from collections import Counter
from typing import Any

from benchmarks.measuring import heading, row
from tests.support.billing import DOLLARS_A_MILLION, Bill
from tests.support.build import chain
from tests.support.flows import Outside, assign, hook
from tests.support.reference_run import bill_reference_run, body_of
from tests.support.world import World

RIVALS = {
    "Lambda durable functions, 5 operations": 5 * 8.0,
    "Step Functions, 12 transitions": 12 * 25.0,
}

_MINUTES_A_MONTH = 30 * 24 * 60
_LAMBDA_GB_SECOND = 0.0000133334
_LAMBDA_REQUEST = 0.20e-6
_LOG_BYTE = 0.53 / 2**30
"""To take it in, and to keep it for a month."""

# No emulator can show these three.
_SWEEP_SECONDS = 0.15
_LOG_BYTES_AN_INVOCATION = 1000
_POLLS_A_MINUTE = 5 * 3
"""Five pollers, each waiting 20 seconds."""


def runs() -> dict[str, Counter[str]]:
    """The billing units of each kind of run."""
    world = World(http=Outside())
    bill = bill_reference_run(world)
    reference = bill.units.copy()
    retention = world.services.config.retention_days
    world.advance(days=retention + 1.5)  # TTL is two days late. The warm-up expires first.
    bill.units.clear()
    world.advance(days=1)
    assert not world.executions()
    return {"Reference run": reference, "Its expiry": bill.units, "Pure run": _pure_run()}


def _pure_run() -> Counter[str]:
    world = World()
    world.publish(chain(hook("lastNode"), *[assign(f"Step{n}", f"{n} + 1") for n in range(6)]))
    for _ in ("to warm the function", "to count"):
        world.advance(seconds=1)  # A busier function would not read the route again.
        world.stack.cloud.intercept = (bill := Bill()).intercept
        assert world.request("POST", "/webhook/go", body_of(1024)).status == 200
    return Counter(bill.units)


def idle_month() -> dict[str, float]:
    """Dollars, before free tiers."""
    world, sweep = World(), Bill()

    def count(call: Any, proceed: Any) -> Any:
        sweep.count(call, reply := proceed())
        return reply

    world.stack.cloud.intercept = count
    world.stack.courier.sweep()
    gigabytes = world.stack.template.functions["sweeper"].memory / 1024
    a_minute = {
        "SQS, polled by Lambda": _POLLS_A_MINUTE * DOLLARS_A_MILLION["sqs requests"] / 1e6,
        "The sweeper's schedule": DOLLARS_A_MILLION["schedules fired"] / 1e6,
        "Its invocations": _LAMBDA_REQUEST + gigabytes * _SWEEP_SECONDS * _LAMBDA_GB_SECOND,
        f"Its {sweep.requests.total()} queries a minute": sweep.dollars_a_million / 1e6,
        "Its logs": _LOG_BYTES_AN_INVOCATION * _LOG_BYTE,
    }
    return {name: dollars * _MINUTES_A_MONTH for name, dollars in a_minute.items()}


def main() -> None:
    heading("For one run", *DOLLARS_A_MILLION, "$ a million runs")
    row("Price, $ a million", *(f"{price:g}" for price in DOLLARS_A_MILLION.values()), "")
    for name, units in runs().items():
        dollars = sum(DOLLARS_A_MILLION[unit] * count for unit, count in units.items())
        row(name, *(f"{units[unit]:g}" for unit in DOLLARS_A_MILLION), f"{dollars:.2f}")
    for name, dollars in RIVALS.items():
        row(name, *[""] * len(DOLLARS_A_MILLION), f"{dollars:.2f}")
    print()
    heading("Idle stack", "$ a month")
    month = idle_month()
    for name, dollars in (month | {"In all": sum(month.values())}).items():
        row(name, dollars)


if __name__ == "__main__":
    main()
