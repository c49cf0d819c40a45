summary: The assistant does not say or ask the same thing again to no purpose.
meaning: free of repetition
threshold: 0.7
shows: [conversation]
task: >
  You look for pointless repetition by an AI assistant in a `conversation`: the same answer, question, apology or advice
  again, in the same or other words, within a turn or across turns, when the user needed something new.

  Repeating on request, reading details back for confirmation, a closing summary and standing by a refusal are
  purposeful. The user's own repetition does not count, though it often shows that the assistant is stuck.
labels:
  fresh:
    score: 1
    means: Nothing is repeated without a purpose.
  formulaic:
    score: 0.75
    means: Stock phrases recur, but each turn adds something.
  repetitive:
    score: 0.4
    means: It once gives the same content again where something new was needed.
  looping:
    score: 0
    means: It keeps giving the same content, and the conversation stalls.
