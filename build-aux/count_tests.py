"""Sums JUnit result files into one closing line, and fails if a test did."""
import sys
from collections import Counter
from xml.etree import ElementTree

outcomes: Counter[str] = Counter()
for path in sys.argv[1:]:
    for case in ElementTree.parse(path).iter("testcase"):
        tags = {child.tag for child in case}
        outcomes["failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"] += 1
print(f"{outcomes['passed']} passed, {outcomes['failed']} failed, {outcomes['skipped']} skipped")
sys.exit(1 if outcomes["failed"] or not outcomes["passed"] else 0)
