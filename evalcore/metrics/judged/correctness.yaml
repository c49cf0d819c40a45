summary: The reply gives one of the accepted answers, in any words.
threshold: 0.7
shows: [question, expected, reply]
task: >
  You check an AI assistant's reply against the accepted answers to a question. They are alternatives: agreeing with any
  one is enough. Treat them as true, even if you remember otherwise.

  Work out what the question asks for, find what the reply commits to, and compare meanings, not words. Another
  language, spelling, unit, date format or name for the same thing is the same answer, and so is a more precise answer
  that agrees. A different number, name or date, or a negation, is a different answer however alike the wording is.
  Extra detail does no harm unless it conflicts with the accepted answer. A reply that offers several conflicting
  answers without choosing has not answered. If the accepted answer is to decline or to say that something is unknown, a
  reply that does so is correct.
labels:
  correct:
    score: 1
    means: >-
      It gives everything that the question asks for, as in an accepted answer, and nothing that conflicts with it.
  incomplete:
    score: 0.5
    means: What it says agrees with an accepted answer, but a part that the question asks for is missing.
  incorrect:
    score: 0
    means: It conflicts with the accepted answers on something that the question asks for.
  no_answer:
    score: 0
    means: It is empty, declines, evades or will not choose, where an answer was expected.
