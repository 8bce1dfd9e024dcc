"""The two networks as ONNX graphs, built from their weights. Each reads one text at a time.

Both start from the word embeddings, which stay on disk: they are most of a multilingual model.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[np.float32]]
_LAYERS = _HEADS = 12
_LARGEST_WEIGHT = 63  # With 127, sums overflow on processors that have only AVX2.


class _Graph:
    def __init__(self, weights: Weights, epsilon: float) -> None:
        self.weights, self._epsilon = weights, epsilon
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._scaled: dict[str, tuple[str, str]] = {}

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Adds an operation, and returns its output's name. An input is a name or a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def linear(self, rows: str, layer: str) -> str:
        """Adds a layer in 8 bits, with a scale for each token and for each output.

        One scale for all tokens would lose DeBERTa's small activations beside its few huge ones.
        """
        weight = self.weights[f"{layer}.weight"].T
        steps = np.abs(weight).max(axis=0) / _LARGEST_WEIGHT
        if rows not in self._scaled:
            sizes = self.op("ReduceMax", self.op("Abs", rows), [1])
            self._scaled[rows] = self.op("Div", rows, sizes), sizes
        scaled, sizes = self._scaled[rows]
        quantised = np.rint(weight / steps).astype(np.int8)
        product = self.op("DynamicQuantizeMatMul", scaled, quantised, steps, domain="com.microsoft")
        return self.op("Add", self.op("Mul", product, sizes), self.weights[f"{layer}.bias"])

    def exact_linear(self, rows: str, layer: str) -> str:
        product = self.op("MatMul", rows, self.weights[f"{layer}.weight"].T)
        return self.op("Add", product, self.weights[f"{layer}.bias"])

    def norm(self, rows: str, layer: str) -> str:
        scale, bias = (self.weights[f"{layer}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.op("LayerNormalization", rows, scale, bias, epsilon=self._epsilon)

    def by_head(self, rows: str, layer: str, order: Sequence[int] = (1, 0, 2)) -> str:
        split = self.op("Reshape", self.linear(rows, layer), [0, _HEADS, -1])
        return self.op("Transpose", split, perm=order)

    def after_attention(self, rows: str, scores: str, values: str, layer: str) -> str:
        mixed = self.op("MatMul", self.op("Softmax", scores), values)
        mixed = self.op("Reshape", self.op("Transpose", mixed, perm=(1, 0, 2)), [0, -1])
        rows = self._added(rows, mixed, f"{layer}.attention.output")
        widened = self.op("Gelu", self.linear(rows, f"{layer}.intermediate.dense"))
        return self._added(rows, widened, f"{layer}.output")

    def _added(self, rows: str, change: str, block: str) -> str:
        return self.norm(self.op("Add", rows, self.linear(change, f"{block}.dense")), block)

    def serialised(self, inputs: Mapping[str, int], output: str) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "offscript",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        return bytes(model.SerializeToString())


def encoder_graph(weights: Weights) -> bytes:
    """Returns BERT with our heads. It gives a row of scores for each token."""
    graph = _Graph(weights, epsilon=1e-12)
    places = weights["embeddings.position_embeddings.weight"]
    places = places + weights["embeddings.token_type_embeddings.weight"][0]
    rows = graph.op("Add", "words", graph.op("Gather", places, "places"))
    rows = graph.norm(rows, "embeddings")
    scale = np.float32((places.shape[1] / _HEADS) ** -0.5)
    for layer in (f"encoder.layer.{number}" for number in range(_LAYERS)):
        queries = graph.by_head(rows, f"{layer}.attention.self.query")
        keys = graph.by_head(rows, f"{layer}.attention.self.key", (1, 2, 0))
        values = graph.by_head(rows, f"{layer}.attention.self.value")
        scores = graph.op("Mul", graph.op("MatMul", queries, keys), scale)
        rows = graph.after_attention(rows, scores, values, layer)
    inputs = {"words": TensorProto.FLOAT, "places": TensorProto.INT64}
    return graph.serialised(inputs, graph.exact_linear(rows, "heads"))


def pair_graph(weights: Weights, reach: int) -> bytes:
    """Returns DeBERTa for texts of up to `reach` tokens. It gives one row of three scores."""
    graph = _Graph(weights, epsilon=1e-7)
    rows = graph.norm("words", "embeddings")
    # Only the distances that this text has are scored: -T to T-1, for T tokens.
    length = graph.op("Shape", "places")
    span = graph.op("Sub", [reach], length), graph.op("Add", [reach], length)
    distances = graph.op("Sub", graph.op("Unsqueeze", "places", [1]), "places")
    distances = graph.op("Expand", graph.op("Add", distances, length), [_HEADS, 1, 1])
    mirrored = graph.op("Transpose", distances, perm=(0, 2, 1))
    relative = _relative_embeddings(weights, reach)
    scale = np.float32((3 * relative.shape[1] / _HEADS) ** -0.5)

    def by_distance(heads: str, layer: str, chosen: str) -> str:
        projected = relative @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"]
        table = projected.reshape(2 * reach, _HEADS, -1).transpose(1, 2, 0)
        scores = graph.op("MatMul", heads, graph.op("Slice", table, *span, [2]))
        return graph.op("GatherElements", scores, chosen, axis=2)

    for number in range(_LAYERS):
        layer = f"encoder.layer.{number}"
        names = [f"{layer}.attention.self.{part}_proj" for part in ("query", "key", "value")]
        queries, keys, values = (graph.by_head(rows, name) for name in names)
        scores = graph.op(
            "Sum",
            graph.op("MatMul", queries, graph.op("Transpose", keys, perm=(0, 2, 1))),
            by_distance(queries, names[1], distances),
            graph.op("Transpose", by_distance(keys, names[0], mirrored), perm=(0, 2, 1)),
        )
        if number == _LAYERS - 1:  # The label is read at the first token.
            scores = graph.op("Slice", scores, [0], [1], [1])
            rows = graph.op("Slice", rows, [0], [1], [0])
        rows = graph.after_attention(rows, graph.op("Mul", scores, scale), values, layer)
    pooled = graph.op("Gelu", graph.exact_linear(rows, "pooler.dense"))
    inputs = {"words": TensorProto.FLOAT, "places": TensorProto.INT64}
    return graph.serialised(inputs, graph.exact_linear(pooled, "classifier"))


def _relative_embeddings(weights: Weights, reach: int) -> NDArray[np.float32]:
    table = weights["encoder.rel_embeddings.weight"]
    near = table[len(table) // 2 - reach : len(table) // 2 + reach]
    near = (near - near.mean(1, keepdims=True)) / np.sqrt(near.var(1, keepdims=True) + 1e-7)
    scale, bias = (weights[f"encoder.LayerNorm.{part}"] for part in ("weight", "bias"))
    return np.asarray(near * scale + bias)
