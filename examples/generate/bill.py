"""Sums for a restaurant bill, in cents."""


def with_tip(cents: int, percent: int) -> int:
    return cents + cents * percent // 100
