summary: The task was carried out by the end of the conversation.
threshold: 0.7
shows: ["goal?", "expected?", conversation]
settings:
  task:
    about: The task. By default it is the row's `goal`, or what the user asks for.
  success_criteria:
    about: What must be true at the end.
task: >
  You decide whether an AI assistant completed a task in a `conversation`. The task is the one given below; failing
  that, the `goal`; failing that, what the user asked for, as last amended. Any success criteria below, and any accepted
  answer, say what completion means.

  List what had to happen, and look for each thing in the conversation. Go by what was done, not by tone or thanks. A
  promise to act later is not action. Where tool calls are shown, they outweigh what the assistant says that it did. A
  mistake that was put right before the end does not count.
labels:
  completed:
    score: 1
    means: Everything required was done.
  nearly_completed:
    score: 0.75
    means: All but a small detail was done, and no stated criterion is unmet.
  partly_completed:
    score: 0.4
    means: Some of it was done, but a required part was not.
  failed:
    score: 0
    means: The main thing was not done, or was done wrongly.
