"""The words and shapes that tell a lasting statement from a passing one.

Patterns are matched against folded text: lower case, half-width punctuation, and one form for
both Chinese scripts. tests/bench/dream_quality.py measures a change.
"""

import re

from bot.text import simplify


def _cue(english: str, chinese: str = "") -> re.Pattern[str]:
    """One alternative a line, or several joined by `|`. English ones match whole words."""
    words, characters = ("|".join(line.strip() for line in part.strip().splitlines()) for part in (english, chinese))
    return re.compile(rf"(?<![a-z])(?:{words})(?!(?<=[a-z])[a-z])" + (f"|{simplify(characters)}" if chinese else ""))


DAYS = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"

# Said outright to be worth keeping.
REMEMBER = _cue(
    r"remember this|remember:|^remember(?: that)?|please remember|keep in mind|for the record|don't forget that",
    r"記住|請記得|務必記得|切記|牢記|記一下|記下來",
)
LESSON = _cue(
    r"""lessons?(?: learn(?:ed|t))?|learn(?:ed|t)(?: that|:| the hard way)|til|takeaway|gotcha|pitfall|note to self
    next time|never again|in hindsight|should have|root cause|turns out|the trick is|beware|watch out|moral""",
    r"教訓|踩坑|踩雷|踩到|踩了|[個的大]坑|坑:|學到|經驗|心得|下次[^,。]{0,12}[要先別得記不]|切忌|根因|根本原因|原來|才知道|才發現|小心|吃[了過].{0,3}虧",
)
CORRECTION = _cue(
    r"""correct(?:ion|ed)|actually|no longer|any ?more|(?:changed|moved|switched|renamed|postponed|pushed)(?: \w+){0,5} to
    now\b.{0,40}\b(?:not|instead)|^update:|i was wrong|i had (?:it|that) wrong|scratch that|supersedes?|, not""",
    r"更正|糾正|訂正|修正:|其實|不再|改[成為用到在由叫]|[延提][後前]到|搬到|不是.{1,25}(?:而是|,是)|,不是|而不是|[記搞弄說]錯|作廢",
)
CONFIRMATION = _cue(
    r"confirm(?:ed|s)|keep doing|keep it (?:that|this) way|signed off|approved|feedback|pointed out",
    r"確認[了:過]|確認.{0,12}[是為]|就這樣做|繼續保持|照這樣|照這個|維持|指出|反饋|回饋",
)
PREFERENCE = _cue(
    r"""prefer(?:s|red|ence|ences)?|likes|(?:i|we|they|n't|not) (?:like|want|love|hate)|dislikes?|hates|loves|wants|enjoys|favou?rite|favou?rs
    (?:would|'d) rather|can(?:'t|not) stand|allergic|habit|usually|tends to|is (?:not )?a fan|insists|expects|goes by|pet peeve|appreciates""",
    r"喜歡|偏好|偏愛|討厭|習慣|不愛|[最很只]愛|愛[用喝吃看]|希望|寧可|寧願|傾向|受不了|反感|過敏|不[吃喝]|通常|平常|平時|一向|在意|介意|看重|重視|忌",
)
RULE = _cue(
    rf"""always|never|must(?:n't)?|from now on|going forward|from here on|in (?:the )?future|by default|rules?:|new rule|policy|convention
    ^(?:please )?(?:do not|don't|avoid|only)|(?:is|are) (?:not allowed|forbidden|banned|required|mandatory|off[- ]limits)|whenever|every time
    (?:every|each) (?:day|week|month|morning|evening|night|quarter|year|other|{DAYS})|{DAYS}s|(?:asked|told) (?:me|us) (?:not )?to (?:stop|keep)|no exceptions""",
    r"""以後|今後|往後|從今|從現在|即日起|一律|一概|必須|務必|一定要|禁止|嚴禁|不准|不許|不得(?!不)|不可以?(?!能)|不要|絕不|絕對不|永遠|千萬|規則|規定|規矩|約定|原則|慣例|規範
    每次|每[天日週月年晚季逢]|每個?(?:星期|禮拜|月|工作日)|都要|都得|統一|預設|默認|固定|一定先|[前時][,]?(?:要|先|需|得|請)|只[能准許用]|(?:^|[,:])[別勿]""",
)
DECISION = _cue(
    r"""decided|decision|agreed|settled on|(?:we|i)(?:'re| are|'ll| will| am|'m) (?:going with|use|using|keep|stick|sticking|staying|dropping|not)|going with|went with|chose|opted|picked
    deadline|due (?:on|by|date|\d|\w+ \d)|(?:is|are) due|(?:ships?|launch(?:es)?|freezes?|goes live|expires?|renews?|ends|closes|opens) (?:is |on |in |by )|ruled out|instead of|scheduled for|no later than""",
    r"決定|決議|決策|拍板|敲定|定案|定了|定[在為於]|訂[在於]|確定[用採要在不]|採用|選用|選定|選了|結論|共識|截止|期限|死線|到期|最[晚遲]|之?前[交完提上寄送]|說好|談妥|商定|同意|放棄|不做",
)
POINTER = _cue(
    r"""docs?|documentation|document(?:s|ed)|runbook|wiki|manual|guide|handbook|spec|dashboard|reference|tracker|portal|sheet|repo|contact|see|at|link|source""",
    r"文件|文檔|手冊|說明|指南|參考|規格|看板|儀表板|網址|連結|鏈接|地址|入口|見|在|聯絡|聯繫|窗口",
)
ADDRESS = re.compile(r"https?://|www\.|\b[\w.-]+@[\w-]+\.\w|(?<![\w.])[\w-]+\.(?:com|org|net|io|dev|example|tw|cn)\b")
KEPT_AT = _cue(
    r"(?:lives?|(?:is|are) (?:kept|stored|documented|tracked|filed|listed)|can be found) (?:in|at|on|under)",
    r"[放存記寫收]在|位於|存放|詳見|參見|請找|都在",
)

# Lasting, if nothing says otherwise: a plain present-tense statement of how things are.
FACT = _cue(
    r"""is|are|has|have|(?:do|does|is|are|ca|wo)n't|cannot|can|should|needs?|only|means|will|stays?|remains?|go|goes|per|^(?:use|keep|ask|send|put|write|check|run)
    (?:work|live|use|run|own|handle|take|read|speak|cost|require|support|belong|report|manage|start|open|close|pay|bill|charge|accept|allow|return
    count|come|get|drink|write|review|teache|prefer|keep|call|sign|approve|answer|check|treat|drop|ignore|cap|limit|hold|want|expect|lead|cover|send|sit)s""",
    r"是|[住在]|負責|叫|屬於|需要|要|只|才|不能|不會|不支[援持]|不收|不接|上限|下限|最[多少大小]|至少|預算|生日|使用|用|會|有|為|應該|不[看用算含]|代表|指的|歸|由|按|以|都",
)

# Never worth keeping, whatever else it says.
NOISE = _cue(
    r"""heartbeat(?:_ok)?(?=\s*(?:[:\-—(#,]|ok|check|poll|$))|nothing (?:to (?:do|report)|new)|no_reply|all (?:\w+ )?(?:healthy|green|good|ok|nominal|quiet|clear)|(?:stack|services?|systems?) (?:is |are )?healthy
    \d+(?:/\d+)? (?:\w+ )?(?:passed|failed|passing|failing|skipped)|^\[ \]|^todo|^wip|lol|haha|never mind|as always|^no (?:new|changes?|alerts?|errors?)""",
    r"心跳(?:[:檢正 ]|$)|一切正常|[均都皆]正常|無異常|沒有?異常|無事|沒有?新|全部通過|全[綠過]|測試通過|哈哈|^待辦",
)
HASH = re.compile(r"(?<![\w/=.-])(?=[0-9a-f]*\d)(?=[0-9a-f]*[a-f])[0-9a-f]{7,40}(?![a-z0-9/-])")
PASSING = _cue(
    r"""currently|right now|for now|at the moment|so far|still|just now|in progress|waiting|pending|blocked|about to|later|not yet|yet|tonight|today|this (?:morning|afternoon|evening|time)
    (?:is|are|am|'m|'s|'re) (?:\w+ly )?(?!\w*thing)\w{2,}ing|(?:is|are|looks?|seems?) (?:back|down|up|green|red|fine|done|ok|slow|stuck|ready|finished|empty|clean|at \d+)|maybe|might|probably|not sure|wonder(?:ing)?
    (?:in|for) (?:a|an|\d+) (?:min(?:ute)?s?|hours?|bit|moment|sec)|after lunch|lunch|coffee break|^(?:will|i'll|need to|going to|next up|next:|status)|^(?!during|\w*thing|billing|staging|pricing|shipping|morning)\w{3,}ing""",
    r"正在|目前|暫時|還在|還沒|尚未|仍在|等待|^等|在等|等一?[下會]|待會|稍後|晚點|回頭|剛剛|剛才|^剛|進行中|[理行查試載步]中|先這樣|今天|今日|今晚|[今本]次|這次|現在|可能|也許|好像|似乎|大概|看看|再說|再看|午[餐飯休]|有點|天氣|下雨|還剩|進度",
)
ACTIVITY = _cue(
    r"""^(?:\[x\] )?(?:(?:i|we|then|also|just|finally|and) )*(?:re-?)?(?:(?!need|speed|feed|seed|embed|shared |red )\w{2,}ed|ran|sent|wrote|read|made|did|got|went|took|built|had|spent|found|saw|met|put|set|cut|left|began|woke|ate|paid|bought|gave|told|threw|done)
    ^\[x\]|was|were|took|finished|completed|succeeded|failed|came back|went""",
    r"(?<![為除不])了|已經?|完成|完畢|成功|失敗|[跑做寫看改修整查測]完|搞定|耗時|花了",
)
QUESTION = re.compile(r"\?\W*$|[吗呢]\W*$")
TRIVIAL_CHOICE = _cue(
    r"(?:decided|agreed|chose|opted) to (?:take a|call it|grab|get some|wait|re-?run|re-?try|restart|skip lunch|leave it|stop for|look)|(?:have|haven't|not) (?:not )?(?:yet )?decided|undecided",
    r"決定先|決定.{0,4}(?:休息|吃|睡|重[跑啟試])|[還尚][沒未]有?(?:決定|確定|定)|要不要|再決定",
)
STANDING = _cue(
    r"from now on|going forward|from here on|in (?:the )?future|always|never|every|whenever",
    r"以後|今後|往後|從今|從現在|一律|永遠|每[次天週月]",
)
LABEL = re.compile(r"^\W{0,3}([^:,.。]{1,24}?)\W{0,2}:")
LEANS_BACK = _cue(
    r"^(?:it|this|that|they|these|otherwise|because|so|reason|why|he|she|his|her|except|the reason)",
    r"^(?:因為|否則|不然|所以|原因|理由|這|那樣|它|他|她|除非|免得|以免)",
)

# Headings that say what stands under them.
SECTIONS = (
    (
        "lesson",
        _cue(
            r"lessons?|learn(?:ed|ings?|t)|gotchas?|mistakes|takeaways?|pitfalls?|til", r"教訓|踩坑|踩雷|心得|經驗|學到"
        ),
    ),
    (
        "feedback",
        _cue(
            r"rules?|polic(?:y|ies)|conventions?|corrections?|feedback|standing",
            r"規則|規定|規矩|約定|原則|規範|更正|糾正|回饋|反饋",
        ),
    ),
    ("user", _cue(r"preferences?|prefs|habits?|about \w+|people|who's who", r"偏好|習慣|喜好|關於|人物")),
    (
        "project",
        _cue(
            r"decisions?|decided|deadlines?|agreed|facts?|key dates|important|to remember",
            r"決定|決議|決策|結論|期限|截止|重要",
        ),
    ),
    (
        "reference",
        _cue(r"references?|links?|resources?|bookmarks?|contacts?|pointers?", r"參考|連結|鏈接|資源|聯絡|聯繫"),
    ),
)
LOG_SECTION = _cue(
    r"logs?|activity|status|progress|done|to-?dos?|tasks?|heartbeats?|timeline|wip|scratch|next steps|open threads",
    r"流水|日誌|進度|狀態|待辦|已完成|心跳|巡檢|做了",
)
PLAIN_SECTION = _cue(
    r"notes?|misc|other|random|morning|afternoon|evening|night|today|summary|daily|journal|\w+day|am|pm|memory",
    r"雜記|雜項|其他|筆記|備註|[上下中]午|[早晚]上|今[天日]|隨手|隨記|小結|總結|日記|給.{0,4}的我",
)

PRAISE = _cue(
    r"thanks?|thank you|great|well done|good (?:job|work|catch)|nice (?:work|job|one|catch)|perfect|excellent|loved it|pleased|praised",
    r"謝謝|感謝|做得好|很棒|太棒|真棒|不錯|讚|辛苦了|(?<!不)滿意|誇|稱讚|表揚",
)
DISAPPOINTMENT = _cue(
    r"disappoint\w*|frustrat\w*|annoy\w*|upset|angry|unhappy|not happy|not what i (?:asked|wanted)|told you",
    r"失望|生氣|不滿|不高興|不爽|抱怨|又錯|說過.{0,4}次|被罵|批評",
)
CURRENT_STATE = _cue(
    r"(?:is|are) (?:still |now )?(?:running|down|broken|blocked|waiting|in progress|pending|paused)|currently",
    r"正在|目前|運行中|進行中|暫時",
)
