"""What the corpus holds, with examples to click that come from it."""

from luna_db.web.pages.page import Page
from luna_db.web.questions import Question
from luna_db.web.visit import Visit


class Overview(Page):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        order, wordlike = min(self.settings.order, 3), self.settings.rule.wordlike
        listing = {"top": 12, "no_punctuation": wordlike}
        self.questions = {
            "words": Question(f"Commonest {'words' if wordlike else 'tokens'}", "top", None, listing, self.lines_of),
            "ngrams": Question(f"Commonest {order}-grams", "top", None, {"order": order, **listing}, self.lines_of),
            "sparsity": Question("How empty the tables are", "sparsity"),
        }

    def examples(self) -> list[tuple[str, str, str]]:
        """A question, the text that it is about, and its link."""
        visit, words, found = self.visit, self.facts.words, []
        if len(words) > 1:
            found.append(("Which is commoner?", ", ".join(words[:2]), visit.search(*words[:2])))
        if words:
            found.append(("Which words are like it?", words[-1], visit.link("words", view="similar", word=words[-1])))
        for ngram, *_ in sorted(self.table("ngrams").rows, key=lambda row: not row[0][:1].isalpha())[:1]:
            tokens, tokenizer = self.corpus.vocabulary.tokenize(ngram), self.corpus.vocabulary.tokenizer
            context = (
                tokenizer.join([token for token in tokens[:-1] or tokens if token])
                if not self.settings.rule.subwords
                else ""
            )
            found.insert(1, ("What comes next?", f"{context} …", visit.link("next", text=context)))
        if self.facts.has_text:
            query = "SELECT text[:400] FROM (SELECT text FROM documents LIMIT 200) ORDER BY length(text) < 30 LIMIT 1"
            parts = self.corpus.sql(query).fetchall()[0][0].split()[:8]
            texts = [" ".join(parts)[:120], " ".join(parts[1::2] + parts[::2])[:120]]
            found.append(
                ("Which order is likelier?", texts[0], visit.link("score", text="\n".join(dict.fromkeys(texts))))
            )
        return found
