"""How a lowering says that it cannot take a node."""


class RefusalError(Exception):
    """The message is a reason. Whoever catches it adds the operator's name."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise RefusalError(reason)
