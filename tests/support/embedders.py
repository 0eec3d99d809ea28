"""Embedders for tests: a quick one with a few synonyms, and the real default model."""

import zlib
from functools import cache

import numpy as np
import pytest

from memwarden.memory.recall.embedder import OnnxEmbedder
from memwarden.memory.recall.models import DEFAULT_MODEL, Model, ModelError
from memwarden.reading.prose import terms

_SYNONYMS = {"automobil": "car", "physician": "doctor"}


class WordEmbedder:
    """A random direction for each word, summed."""

    floor = 0.0

    def __init__(self, name="words", dimensions=256):
        self.name, self.dimensions = name, dimensions
        self.embedded = []

    def embed(self, text, *, query=False):
        if not query:
            self.embedded.append(text)
        seeds = (zlib.crc32(_SYNONYMS.get(term, term).encode()) for term in terms(text))
        directions = (np.random.default_rng(seed).normal(size=self.dimensions) for seed in seeds)
        return sum(directions, np.zeros(self.dimensions))


@cache
def default_model_files():
    try:
        return Model(DEFAULT_MODEL).download()
    except ModelError as error:
        pytest.skip(str(error))


@cache
def default_embedder():
    return OnnxEmbedder(default_model_files(), DEFAULT_MODEL)
