summary: The user leaves the conversation with what they came for.
threshold: 0.7
shows: ["goal?", conversation]
settings:
  user_goal:
    about: What the user wants. By default it is the row's `goal`, or is read from the conversation.
task: >
  You decide, from the user's side, whether a `conversation` with an AI assistant got them what they came for. Their
  goal is the one given below; failing that, the `goal`; failing that, the need behind their messages.

  Compare where the user stands at the end with that goal. Doing what was literally asked while missing the evident need
  falls short. Polite thanks prove nothing, and annoyance on the way does not undo a goal that was reached. Giving up,
  asking the same thing again at the end, or being sent elsewhere are signs that it was not. The outcome counts, even
  where the assistant was right to decline.
labels:
  achieved:
    score: 1
    means: The user has what they came for.
  alternative:
    score: 0.75
    means: They have something else that meets the need, and they accepted it.
  progress:
    score: 0.4
    means: They have part of it, or a definite next step, but the need remains.
  not_achieved:
    score: 0
    means: They are no nearer, or were misled.
