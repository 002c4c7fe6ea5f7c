name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12 # its Python is 3.11, which bpy needs
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
