"""Which node runs next: n8n's two execution orders, and joins of several inputs."""

from engine.run.history import History
from engine.run.state import Frontier, NodeResult, QueuedNode, Ref, Source, new_tuple
from engine.workflow.model import Edge
from engine.workflow.plan import Plan


def deliver(plan: Plan, history: History, result: NodeResult, ref: Ref) -> None:
    """Queue whatever follows a node run."""
    frontier, outputs = history.frontier, result.outputs
    for edge in plan.leaving[result.node]:
        _, output, target, into = edge
        # v0 tells a join's later inputs even that nothing came.
        if output >= len(outputs) or (not outputs[output] and (plan.depth_first or not into)):
            continue
        source = new_tuple(Source, (ref[0], ref[1], output))
        width = plan.width[target]
        if width == 1:
            _queue(plan, frontier, QueuedNode(target, [source]))
            continue
        was_waiting = edge.target in frontier.joins
        queues = frontier.joins.setdefault(edge.target, [[] for _ in range(width)])
        queues[edge.input].append(source)
        if all(queues):
            _queue(plan, frontier, _take_oldest(frontier, edge.target))
        elif not plan.depth_first and not was_waiting:
            _fetch_other_inputs(plan, history, edge, source)


def next_join(plan: Plan, frontier: Frontier) -> QueuedNode | None:
    """When the stack is empty, a join goes on it with the inputs that it has."""
    if not (frontier.joins and (name := _releasable(plan, frontier))):
        return None
    frontier.stack.append(_take_oldest(frontier, name))
    return frontier.stack[-1]


def is_starved(plan: Plan, history: History, queued: QueuedNode) -> bool:
    """Of a join whose first input is empty. v0 runs it only if its items came round a loop."""
    if plan.depth_first:
        return False
    senders = [history.result(source).node for source in queued.sources if source]
    return not any(queued.node in plan.upstream_of(sender) for sender in senders)


def skip(frontier: Frontier) -> None:
    """A node that gave no outputs at all leaves no run, and no join is released after it."""
    frontier.stack.pop()
    frontier.progress = None
    if not frontier.stack:
        frontier.joins.clear()


def _queue(plan: Plan, frontier: Frontier, queued: QueuedNode) -> None:
    if plan.depth_first:
        frontier.stack.append(queued)
    else:
        frontier.stack.insert(0, queued)


def _take_oldest(frontier: Frontier, name: str) -> QueuedNode:
    queues = frontier.joins[name]
    queued = QueuedNode(name, [queue.pop(0) if queue else None for queue in queues])
    if not any(queues):
        del frontier.joins[name]
    return queued


def _releasable(plan: Plan, frontier: Frontier) -> str | None:
    for name, queues in frontier.joins.items():
        bound = plan.try_bound(name)
        required = bound.required_inputs if bound and plan.depth_first else ()
        if any(index >= len(queues) or not queues[index] for index in required):
            continue
        if not any(other != name and other in frontier.joins for other in plan.upstream_of(name)):
            return name
    return None


def _fetch_other_inputs(plan: Plan, history: History, arrived: Edge, source: Source) -> None:
    """v0 runs what leads to a join's other inputs, on one empty item, if nothing else will."""
    frontier = history.frontier
    siblings = {edge.target for edge in plan.leaving[arrived.source]}
    for edge in plan.entering[arrived.target]:
        # An untaken branch of the sender runs only if it is one node long, and items did arrive.
        coming = siblings - {edge.source} if history.items(source) else siblings
        coming = coming | {queued.node for queued in frontier.stack}
        idle = _idle_from(plan, frontier, edge.source)
        feeders = [entering.source for name in idle for entering in plan.entering[name]]
        if not idle or coming.intersection(idle + feeders):
            continue
        if not any(_was_fed(plan, history, name) for name in idle):
            _queue(plan, frontier, QueuedNode(idle[-1], [source], given=[[{"json": {}}]]))


def _idle_from(plan: Plan, frontier: Frontier, name: str) -> list[str]:
    """That node and those before it, nearest first, as far back as none of them has run."""
    idle = [] if name in frontier.latest else [name]
    for target in idle:
        for edge in sorted(plan.entering[target], key=lambda edge: edge.input):
            if edge.source not in frontier.latest and edge.source not in idle:
                idle.append(edge.source)
    return idle


def _was_fed(plan: Plan, history: History, name: str) -> bool:
    """Whether the latest run of a node before it gave items to its first input."""
    latest = history.frontier.latest
    return any(
        history.items(Source(*latest[edge.source][:2], edge.output))
        for edge in plan.entering[name]
        if edge.input == 0 and edge.source in latest
    )
