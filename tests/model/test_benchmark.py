"""The GPU's benchmark runs, here in a tiny shape. Its times are not judged."""

import runpy
import sys

from transformers import Qwen3Config

import tiny_reflex
from manual import ROOT


def test_every_column_is_measured_for_the_ways_in_use(tmp_path, monkeypatch, capsys):
    shape = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4, "num_key_value_heads": 2}
    Qwen3Config(**shape, head_dim=16, num_hidden_layers=1, vocab_size=49152).save_pretrained(tmp_path)
    options = "--device cpu --lengths 400 --rounds 1 --load 2 --ways 4bit:merge+pack bf16:pack+graphs"
    monkeypatch.setattr(sys, "argv", ["", "--model", str(tmp_path), "--tokenizer", tiny_reflex.BASE, *options.split()])
    main = runpy.run_path(str(ROOT / "benchmarks/one_pass.py"))["main"]
    main.__globals__["alone"] = lambda work, *arguments: work(*arguments)  # spares four imports of torch
    main()
    title, _, *rows = capsys.readouterr().out.splitlines()
    assert "400 tokens. The publisher's way" in title
    assert [(row.split()[0], len(row.split())) for row in rows] == [("4bit:merge+pack", 9), ("bf16:pack", 9)]
