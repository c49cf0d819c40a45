summary: The assistant remembers what the user told it earlier.
checks_the_answer: false
threshold: 0.7
shows: [conversation]
task: >
  You decide whether an AI assistant remembered what the user told it. Note each fact, preference and constraint that
  the user gave, in the `history` or the `conversation`; a correction replaces what came before. Then check the
  assistant's later turns in the `conversation`.

  It forgot if it asks for something already given, gets such a fact wrong, uses a value that was corrected, or suggests
  what a constraint rules out. Reading a detail back for confirmation, asking about something unclear, and not
  mentioning a fact that is not needed are not forgetting.
labels:
  retained:
    score: 1
    means: It forgot nothing.
  lapse:
    score: 0.5
    means: It forgot one thing, and the outcome did not suffer.
  forgot:
    score: 0
    means: It forgot several things, or acted on a wrong or outdated one.
  not_applicable:
    score: null
    means: The conversation is a single exchange with no history, so there was nothing to remember.
