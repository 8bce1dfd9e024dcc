"""Splitting text into a model's tokens."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np

_LONGEST_PIECE, _LONGEST_WORD = 16, 400  # In letters.


class Vocabulary:
    """Gives the tokens that the model's own tokenizer would.

    That one's index of 250,000 pieces takes 250 MB and a second to build. So each new word is
    split by a tokenizer that knows only the pieces within it.
    """

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.pieces: list[str] = json.loads((folder / "pieces.json").read_bytes())
        self._scores = np.load(folder / "piece_scores.npy")
        self._unknown = self._tokenizer.get_vocab_size() - 1
        self._ids = {piece: n for n, piece in enumerate(self.pieces) if self._scores[n] < 0}
        self._least_score = float(self._scores.min())
        self._split = lru_cache(maxsize=20_000)(self._split_word)

    def ids_of(self, text: str) -> list[int]:
        plain = self._tokenizer.normalizer.normalize_str(text.encode(errors="replace").decode())
        words = self._tokenizer.pre_tokenizer.pre_tokenize_str(plain)
        return [id for word, _ in words for id in self._split(word[:_LONGEST_WORD])]

    def _split_word(self, word: str) -> list[int]:
        from tokenizers.models import Unigram

        within = {
            word[start : start + size]
            for start in range(len(word))
            for size in range(1, min(_LONGEST_PIECE, len(word) - start) + 1)
        }
        ids = [self._unknown, *sorted(self._ids[piece] for piece in within if piece in self._ids)]
        known = [(self.pieces[id], float(self._scores[id])) for id in ids[1:]]
        model = Unigram([("\0unknown", self._least_score), *known], 0)
        return [ids[token.id] for token in model.tokenize(word)]
