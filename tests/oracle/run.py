#!/usr/bin/env python3
"""Checks tests/rest against OpenSearch, then runs every compare_*.py against it and xerj."""

import os
import subprocess
import sys

import oracle


def main():
    options = oracle.argument_parser(__doc__).parse_args()
    failed = []
    with oracle.opensearch(options.opensearch) as opensearch:
        rest = ["cargo", "test", "--locked", "--workspace", "--test", "node", "the_rest_files"]
        environment = {**os.environ, "XERJ_REST_URL": f"http://127.0.0.1:{opensearch.port}"}
        if subprocess.run(rest, cwd=oracle.HERE, env=environment, check=False).returncode:
            failed.append("tests/rest")
        flags = ["--xerj", options.xerj, "--opensearch", str(opensearch.port), "--seed", str(options.seed)]
        flags += ["--count", str(options.count)] if options.count else []
        for topic in sorted(oracle.HERE.glob("compare_*.py")):
            if subprocess.run([sys.executable, topic, *flags], check=False).returncode:
                failed.append(topic.name)
    sys.exit(f"different from OpenSearch: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
