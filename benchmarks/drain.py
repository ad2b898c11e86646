"""Drain3, the peer. As a program, it mines a file of bare messages with masks on."""

import sys

from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig

# One pass for addresses, hex and numbers: faster than a mask for each.
MASK = r"\b(?:\d{1,3}(?:\.\d{1,3}){3}|0x[0-9a-fA-F]+|[0-9a-fA-F]*\d[0-9a-fA-F]*)\b"


def new_miner(masks: bool) -> TemplateMiner:
    config = TemplateMinerConfig()
    config.masking_instructions = [MaskingInstruction(MASK, "*")] if masks else []
    return TemplateMiner(config=config)


if __name__ == "__main__":
    miner = new_miner(masks=True)
    with open(sys.argv[1], encoding="latin-1") as lines:
        for line in lines:
            miner.add_log_message(line.rstrip())
