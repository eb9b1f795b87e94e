"""What `Corpus` is made of: an open file, and functions of it by family. They validate, bind values and delegate.

Whatever needs Arrow is imported where it is used: it would slow the start of every question.
"""
