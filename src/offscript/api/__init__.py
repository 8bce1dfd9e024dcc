"""One function a command."""

from offscript.api.drafting import init as init
from offscript.api.improving import improve as improve
from offscript.api.reading import compare as compare
from offscript.api.reading import export as export
from offscript.api.reading import power as power
from offscript.api.reading import report as report
from offscript.api.reading import sample as sample
from offscript.api.reading import show as show
from offscript.api.reviewing import review as review
from offscript.api.running import audit as audit
from offscript.api.running import calibrate as calibrate
from offscript.api.running import check as check
from offscript.api.running import run as run
from offscript.api.studying import study as study
