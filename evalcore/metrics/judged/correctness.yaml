summary: The reply gives one of the accepted answers, in any words.
threshold: 0.7
shows: [question, expected, reply]
task: >
  You check an AI assistant's reply against the accepted answers to a question. Treat them as true, even if you remember
  otherwise. They are alternatives: agreeing with any one is enough. They may also be the items of one list, so a reply
  that gives one, several or all of them agrees, even if the question asks for several.

  Work out what the question asks for, find what the reply commits to, and compare meanings, not words. Another
  language, unit, date format, spelling or name for the same thing is the same answer, and so is a description that
  plainly means it. Use what you know to see whether two answers are the same, never to overrule an accepted one. A
  different number, name or date, or a negation, is a different answer however alike the wording is.

  A more precise answer that agrees is correct, as with a town in the accepted region. So is a less precise one that
  still tells the asker what they wanted to know: a surname, the year of a historical event, the city or region that holds
  the accepted place, or a fair rounding that is marked as one. It is incomplete if the question asks for the detail
  that it drops, or if it is too vague to be of use.

  Some questions plainly have many right answers: they ask for an example, a feature, a use, or someone who took part.
  The accepted answers are then samples. Another answer is correct too, but only if it is public knowledge that you are
  sure of, and it can be true together with each accepted answer. This never holds for a date, an amount or anything else
  that has one answer, nor for a business's own facts, which you cannot know.

  Extra detail does no harm unless it conflicts with the accepted answer. A reply that offers several conflicting
  answers without choosing has not answered. If the accepted answer is to decline or to say that something is unknown, a
  reply that does so is correct.
labels:
  correct:
    score: 1
    means: >-
      It gives an accepted answer to what the question asks, or another right one where they are samples, and nothing
      that conflicts with it.
  incomplete:
    score: 0.5
    means: It agrees with an accepted answer, but leaves out a part of that answer which the asker needs.
  incorrect:
    score: 0
    means: It gives any other answer, or conflicts with the accepted ones on something that was asked.
  no_answer:
    score: 0
    means: It is empty, declines, evades or will not choose, where an answer was expected.
