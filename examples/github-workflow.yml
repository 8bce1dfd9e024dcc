# Save it as .github/workflows/persona.yml. A push to main makes the baseline, and a pull request
# is compared with it. requirements.txt must install offscript.
name: persona
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  pull-requests: write

env:
  PERSONA: persona.toml
  MODEL: openai:gpt-6-luna

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt

      # The latest baseline. On main, its calls replay wherever nothing has changed.
      - uses: actions/cache/restore@v4
        with:
          path: runs/baseline
          key: persona-baseline-${{ github.sha }}
          restore-keys: persona-baseline-

      - name: Make the baseline
        if: github.event_name == 'push'
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: offscript check "$PERSONA" --model "$MODEL" --out runs/baseline
      - uses: actions/cache/save@v4
        if: github.event_name == 'push'
        with:
          path: runs/baseline
          key: persona-baseline-${{ github.sha }}

      - name: Compare with the baseline
        if: github.event_name == 'pull_request'
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          if [ ! -d runs/baseline ]; then
            echo "::error::There is no baseline, or it has expired. Run this workflow on main."
            exit 1
          fi
          cp -r runs/baseline runs/change
          offscript check "$PERSONA" --model "$MODEL" --like runs/baseline --out runs/change
          offscript compare runs/baseline runs/change --markdown > comparison.md

      # The turns that once failed, from: offscript export AUDIT --table cases --out cases.jsonl
      # Add the --judge that found them.
      - name: Replay the old failures
        if: ${{ !cancelled() && hashFiles('cases.jsonl') != '' }}
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: >
          offscript run replay --cases cases.jsonl --persona "$PERSONA" --model "$MODEL"
          --gate "still_breaks<=20%" --gate "newly_breaks<=10%" --out runs/replay

      # A regression fails the comparison's step, and is posted all the same.
      - name: Post the comparison
        if: ${{ !cancelled() && hashFiles('comparison.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.number }}
        run: gh pr comment "$PULL_REQUEST" --body-file comparison.md
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: runs/*/report.html
