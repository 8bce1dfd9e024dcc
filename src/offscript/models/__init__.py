"""Models behind two verbs, `generate` and `choose`. A back end is imported when first used."""

from offscript.models.base import Model
from offscript.models.calls import Choice, Failure, Message, Reply, Request, Sampling, Tokens
from offscript.models.dispatcher import Dispatcher
from offscript.models.specs import ModelSource, open_model
from offscript.models.steering import Contrast, Steering

__all__ = [
    "Choice",
    "Contrast",
    "Dispatcher",
    "Failure",
    "Message",
    "Model",
    "ModelSource",
    "Reply",
    "Request",
    "Sampling",
    "Steering",
    "Tokens",
    "open_model",
]
