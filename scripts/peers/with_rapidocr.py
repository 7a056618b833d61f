"""The RapidOCR peer. Prints the text and the seconds for each picture that a file lists."""

import argparse
import json
import re
import time
from pathlib import Path

from rapidocr_onnxruntime import RapidOCR

# It knows letters too, so those that look like digits are counted as digits.
LOOK_ALIKES = str.maketrans("OoDQIl|/\\ZzSsbGTBgq", "0000111112255667899")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("paths", type=Path, help="a file with a picture's path on each line")
parser.add_argument("--detect", action="store_true", help="find the lines of text first")
args = parser.parse_args()

engine, answers = RapidOCR(), []
for path in args.paths.read_text("utf-8").splitlines():
    start = time.perf_counter()
    lines, _ = engine(path, use_det=args.detect, use_cls=False)
    seconds = time.perf_counter() - start
    text = "".join(line[-2] for line in lines or [])
    answers.append(
        {"text": re.sub(r"[^0-9.,-]", "", text.translate(LOOK_ALIKES)), "seconds": seconds}
    )
print(json.dumps(answers))
