-- number: the number that a cell spells, as DuckDB writes one, or NULL. 007 is a code, and +4930123456 a telephone.
CASE WHEN regexp_full_match(${cell}, '-?(0|[1-9]\d*)([${point}]\d+)?') THEN replace(${cell}, ',', '.') ELSE
[translate(lower(${cell}), '０１２３４５６７８９．，−－’' || chr(160) || chr(8201) || chr(8239), '0123456789.,--''   ')]
    -- Accountants write a debt as (1.50) or 1.50-. A whole number in brackets may be a year.
    .list_transform(lambda spelled: regexp_replace(spelled, '^\((.*[.,].*)\)$|^(.*[.,].*)-$', '-\1\2'))
    .list_filter(lambda spelled: regexp_full_match(
        spelled,
        '[-+]?((0|[1-9]\d*|[1-9]\d{0,2}([${thousands}]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})([${point}]\d+)?|[${point}]\d+)'
        || '(e[-+]?\d{1,3})?|[-+]?inf(inity)?'
    ) AND NOT regexp_full_match(spelled, '\+[\d ]{7,}'))
    .list_transform(lambda spelled: replace(regexp_replace(spelled, '[${thousands}]', '', 'g'), ',', '.'))[1]
END
