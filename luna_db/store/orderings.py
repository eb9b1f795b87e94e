"""Find the columns of the documents that a query sorts or compares by size.

DuckDB's own plan is read, since that has already resolved every alias, view and macro.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from luna_db.store.session import Session

_BY_SIZE = re.compile(r"[<>]=?|.*between|min|max|least|greatest|median|quantile.*|COMPARE_(LESS|GREATER)THAN.*")
_BY_SECOND = re.compile(r"arg_?(min|max).*|(min|max)_by")
_SAME_ORDER = ("__cast", "trim", "OPERATOR_COALESCE")
_OWN_ROWS = ("LOGICAL_PROJECTION", "LOGICAL_AGGREGATE_AND_GROUP_BY")

Node = dict[str, Any]
# For each column of a step's rows, the column of the documents that it repeats, if any.
Origins = list[str | None]


def orderings(session: Session, statement: str) -> list[tuple[str, str | None]]:
    """Each such column, with the constant that it is compared to. A statement that cannot be planned has none."""
    [(planned,)] = session.connection.execute("SELECT json_serialize_plan(?)", [statement]).fetchall()
    walk = _Walk()
    for plan in json.loads(planned).get("plans", ()):
        walk.step(plan)
    return walk.found


class _Walk:
    def __init__(self) -> None:
        self.found: list[tuple[str, str | None]] = []
        self._shared: dict[int, Origins] = {}

    def step(self, step: Node) -> Origins:
        kind, inputs = step["type"], []
        for child in step["children"]:
            inputs.append(self.step(child))
            if kind.endswith("_CTE"):
                self._shared.setdefault(step["table_index"], inputs[0])
        below = [origin for origins in inputs for origin in origins]
        for condition in step.get("conditions", ()):
            if _BY_SIZE.fullmatch(condition.get("comparison", "")):
                self._note([_origin(condition["left"], inputs[0]), _origin(condition["right"], inputs[1])])
        for node in _nodes([value for key, value in step.items() if key not in ("children", "conditions")]):
            self._inspect(node, below)
        self._inspect({"orders": step.get("orders")}, below)
        own = [_origin(expression, below) for expression in (*step.get("groups", ()), *step.get("expressions", ()))]
        if kind == "LOGICAL_GET":
            ours = (step.get("function_data") or {}).get("table") in ("documents", "holdout")
            names = dict(enumerate(step["names"])) if ours else {}
            return [names.get(column["index"]) for column in step["column_indexes"]] + below
        if kind == "LOGICAL_CTE_REF":
            return self._shared.get(step["cte_index"], [None] * len(step["bound_columns"]))
        if kind.endswith(("_CTE", "_UNION", "_EXCEPT", "_INTERSECT")):
            return inputs[-1] if kind.endswith("_CTE") else inputs[0]
        if "join_type" in step:
            return _joined(step, *inputs)
        if "chunk_types" in step or "expr_types" in step:
            return [None] * len(step.get("chunk_types") or step["expr_types"])
        return own if kind in _OWN_ROWS else below if kind == "LOGICAL_FILTER" else below + own

    def _inspect(self, node: Node, below: Origins) -> None:
        for order in node.get("orders") or ():
            if (origin := _origin(order["expression"], below)) == "doc_id":
                break  # nothing is left for later keys to decide
            self._note([origin])
        name = _name(node)
        if _BY_SIZE.fullmatch(name) or _BY_SECOND.fullmatch(name):
            operands = node.get("children", [])[bool(_BY_SECOND.fullmatch(name)) :]
            texts = [part["value"].get("value") for part in _nodes(operands) if part.get("type") == "VALUE_CONSTANT"]
            self._note([_origin(operand, below) for operand in operands], *(t for t in texts if isinstance(t, str)))

    def _note(self, origins: Origins, *constants: str) -> None:
        self.found += [(origin, constant) for origin in filter(None, origins) for constant in constants or [None]]


def _joined(join: Node, left: Origins, right: Origins) -> Origins:
    left = [left[place] for place in join.get("left_projection_map") or range(len(left))]
    right = [right[place] for place in join.get("right_projection_map") or range(len(right))]
    sides: dict[str, Origins] = {"SEMI": left, "ANTI": left, "MARK": [*left, None]}
    return sides.get(join["join_type"], left + right)


def _name(node: Node) -> str:
    return str(node["qname"]["path"][-1] if "qname" in node else node.get("type"))


def _origin(expression: Any, below: Origins) -> str | None:
    if not isinstance(expression, dict):
        return None
    if expression["type"] == "BOUND_REF":
        return dict(enumerate(below)).get(expression["index"])
    if _name(expression) in _SAME_ORDER and expression["return_type"]["id"] == "VARCHAR":
        return _origin(expression["children"][0], below)
    return None


def _nodes(value: Any) -> Iterator[Node]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _nodes(part)
