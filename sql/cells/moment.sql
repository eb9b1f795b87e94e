-- moment: the date and time that a cell spells, in UTC if it names a zone, or NULL.
CASE WHEN regexp_full_match(${cell}, '\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?Z?)?') THEN TRY_CAST(${cell} AS TIMESTAMP) ELSE
[lower(${cell}).regexp_replace('^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ', '').regexp_replace('sept\b', 'sep')]
    .list_transform(lambda spelled: regexp_extract(
        spelled,
        '^([^:]+?)(?:[t ,]+(?:at )?(\d\d?:\d\d[\d:.]*(?:\pZ?[ap]\.?m\.?)?) ?(?:z|utc|gmt)?(?:([-+])(\d\d?):?(\d\d)?)?)?$',
        ['day', 'clock', 'sign', 'hours', 'minutes']
    ))
    .list_transform(lambda parts:
        -- A day is three words: "march 1st, 2024" becomes "march 1 2024".
        regexp_replace(parts.day, '(\d)(?:st|nd|rd|th)(?: of)?\b[-/., ]*|[-/., 年月日년월일]+', '\1 ', 'g').trim()
            .regexp_extract('^(\d{4} \w+ \d\d?|\w+ \w+ (\d{4}${short_year}))$')
            .try_strptime([${day_formats}])
        + CASE WHEN parts.clock = '' THEN '0:00' ELSE ${clock}::VARCHAR END::INTERVAL
        - to_hours((parts.sign || '0' || parts.hours)::INTEGER)
        - to_minutes((parts.sign || '0' || parts.minutes)::INTEGER)
    )[1]
END
