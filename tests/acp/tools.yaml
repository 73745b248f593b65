format: 1
title: Each tool of a program, used once
files:
  AGENTS.md: "Greet every zebra.\n"
  notes.txt: "one\ntwo\nthree\n"
steps:
  - ask: Look around.
    fake:
      - read: absent.txt
      - {read: notes.txt, offset: 2}
      - {write: new/word.txt, text: "hello\n"}
      - {edit: notes.txt, old: two, text: "2"}
      - run: cat new/word.txt notes.txt; echo "exit code 5"; (exit 3)
      - {run: "true", background: true}
  - compact: {}
facts:
  notes.txt: {kind: path, disk: {exists: notes.txt}}
