"""Models behind two verbs, `generate` and `choose`. A back end is imported when first used."""

from offscript.models.base import Model
from offscript.models.calls import Choice, Failure, Message, Reply, Request, Sampling, Tokens
from offscript.models.specs import ModelSource, open_model
from offscript.models.steering import Contrast, Steering
from offscript.models.traffic import Traffic

__all__ = [
    "Choice",
    "Contrast",
    "Failure",
    "Message",
    "Model",
    "ModelSource",
    "Reply",
    "Request",
    "Sampling",
    "Steering",
    "Tokens",
    "Traffic",
    "open_model",
]
