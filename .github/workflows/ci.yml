name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    # As root on Debian, the tests install Chromium and LibreOffice themselves. An init process reaps what they kill.
    container:
      image: python:3.11-bookworm
      options: --init --shm-size 1g
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory '*'
      - if: github.event_name == 'push' || github.event_name == 'pull_request'
        run: .ci/run
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: ./run test --full

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build the image and start the site
        run: |
          echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
          docker compose up --build --wait
      - name: Load a document and ask about it
        run: |
          docker compose exec -T web ragsite ingest /app/ragsite/operations/demo/documents/contract-tarnwick.md
          docker compose exec -T web ragsite ask "Which law governs the agreement?" | grep Ireland
      - if: failure()
        run: docker compose logs
