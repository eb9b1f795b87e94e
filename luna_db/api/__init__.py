"""The methods of `Corpus`, by family. They validate, bind values and delegate.

Whatever needs Arrow is imported where it is used: it would slow the start of every question.
"""
