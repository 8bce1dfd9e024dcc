"""Judging one reply as it is made, by the same code as an audit."""

from offscript.api.guard.guard import Guard as Guard
from offscript.api.guard.rulings import GuardRuling as GuardRuling
