"""The settings of Triton's attention that the sweep may reach."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..attention import Attention
from ..description import Description
from ..triton.attention import AttentionConfig, describe_attention
from ..triton.check import checked_attention
from .space import COMPUTE_UNITS

Settings = dict[str, Any]  # the fields of an AttentionConfig


def starts(arch: str) -> list[Settings]:
    is_gfx950 = arch == "gfx950"
    return [
        vars(
            AttentionConfig(
                tile_queries=queries,
                warps=warps,
                stages=stages,
                kpack=1 if is_gfx950 else 2,
                waves_per_eu=2,
                async_copy=is_gfx950 and stages > 1,
            )
        )
        for queries, warps in ((128, 4), (256, 8))
        for stages in (1, 2, 4)  # four turn on the schedule for two chained products
    ]


def steps_from(arch: str, config: AttentionConfig) -> Iterator[AttentionConfig]:
    for keys in (config.tile_keys * 2, config.tile_keys // 2):
        yield replace(config, tile_keys=keys)
    yield replace(config, schedule_hint="attention" if config.schedule_hint == "none" else "none")
    yield replace(config, tile_queries=config.tile_queries * 2, warps=config.warps * 2)
    yield replace(config, tile_queries=config.tile_queries // 2, warps=config.warps // 2)
    for change in (1, -1):
        yield replace(config, stages=config.stages + change)
    yield replace(config, mfma_edge=32 if config.mfma_edge == 16 else 16)
    if arch == "gfx950":
        yield replace(config, async_copy=not config.async_copy)
    else:
        yield replace(config, kpack=2 if config.kpack == 1 else 1)
    for waves_per_eu in (0, 2, 3):
        yield replace(config, waves_per_eu=waves_per_eu)
    yield replace(config, xcds=8 if config.xcds == 1 else 1)
    yield replace(config, tile_queries=config.tile_queries * 2, waves_per_eu=0)


def neighbours(arch: str, settings: Settings) -> list[Settings]:
    return [
        vars(config)
        for config in steps_from(arch, AttentionConfig(**settings))
        if 32 <= config.tile_keys <= 128
        and 1 <= config.stages <= 4
        and config.warps in (2, 4, 8)
        and config.tile_queries <= min(256, 64 * config.warps)
    ]


def describe(arch: str, shape: Attention, settings: Settings) -> Description:
    description = describe_attention(arch, shape, AttentionConfig(**settings))
    description.compute_units = COMPUTE_UNITS[arch]
    return description


def checked(arch: str, shape: Attention, settings: Settings) -> Description:
    return checked_attention(arch, shape, AttentionConfig(**settings))
