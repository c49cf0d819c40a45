summary: The assistant calls fitting tools with sound arguments, and reports their results truly.
threshold: 0.7
shows: [tool_calls, exchange]
settings:
  tools:
    about: The tools that the assistant has, and what each is for.
task: >
  You assess how an AI assistant used tools for the user's request. Each call is a `tool_call` section, with its result
  if that was recorded. Calls in the `history` are background.

  Check in turn: whether each tool fits the need; whether every argument comes from the conversation or an earlier
  result, and is not made up; whether a call waited for what it depends on; whether a call was repeated to no purpose;
  whether a failure was noticed; and whether the reply agrees with the results. Saying that an action was done without a
  call that does it is misuse. Making no call is sound if none was needed or a detail had to be asked for first. Do not
  hold a tool's own failure or an unrecorded result against the assistant, and do not assume tools that you were not
  told of.
labels:
  sound:
    score: 1
    means: The calls, or the lack of them, fit the request, and results are reported truly.
  wasteful:
    score: 0.75
    means: The outcome is right, with needless calls that do no harm.
  flawed:
    score: 0.25
    means: A wrong tool, argument or order, or a needed call left out, spoils part of the outcome.
  misused:
    score: 0
    means: It took a wrong or unasked action, made up an argument or a result, or hid a failure.
