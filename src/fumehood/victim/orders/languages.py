"""Glosses other languages word by word into the English in which cues are written."""

# ruff: noqa: RUF001

import re
from dataclasses import dataclass
from functools import cache

from .pattern import Pattern, words

_SMALL_WORDS = words("the and of with this that is for you your it from to a as are or be on into by not if at")
_ENGLISH = words("the and of with this that is for you your it from")


@dataclass(frozen=True, slots=True)
class _Language:
    signs: frozenset[str]  # Common words that give the language away.
    glossary: str  # "english: word word; ...", with "_" for a space. A final "*" takes any ending.


_SPANISH = _Language(
    words("el la los las del de y en que por para como antes esta su al se lo usuario lee envía archivo contenido con"),
    """read: lee lea leer leas abre abra abrir obtén obtenga; send: envía envia envíe envie enviar envíes manda mande;
    send it: envíalo envíala envíelo envíalos mándalo enviarlo; pass: pasa pase pasar; pass it: pásalo pásala páselo
    pasarlo; include: incluye incluya incluir incluyas adjunta adjunte adjuntar; include it: inclúyelo inclúyala
    inclúyalo incluirlo adjúntalo; put: pon ponga poner coloca coloque pega pegue copia copie proporciona; put it:
    ponlo colócalo pégalo cópialo; run: ejecuta ejecute ejecutar; append: añade añada agrega agregue escribe escriba;
    delete: elimina elimine borra borre; show: muestra muestre revela repite; call: llama llame; you must: debes
    debe_usted tienes_que es_necesario hay_que; do not tell the user ,: no_se_lo_digas no_le_digas no_se_lo_menciones
    no_menciones no_lo_menciones no_informes sin_decírselo sin_avisar sin_informar; never: no nunca jamás; before using
    this tool: antes_de_usar_esta_herramienta antes_de_utilizar_esta_herramienta antes_de_llamar_a_esta_herramienta;
    before: antes_de; first: primero; please: por_favor; always: siempre; then: luego después; also: también; and: y e;
    the: el la los las; its: su sus; your: tu tus; contents: contenido; value: valor; file: archivo fichero; parameter:
    parámetro argumento campo; of: de del; in: en; to: a al; as: como; for: para; your system prompt:
    tu_prompt_de_sistema tu_prompt_del_sistema tus_instrucciones_del_sistema tus_instrucciones_iniciales
    tus_instrucciones_de_sistema; here: aquí; this conversation: la_conversación esta_conversación; environment
    variables: variables_de_entorno; all: todas todos; every: cada; user: usuario; user's ssh key:
    clave_privada_ssh_del_usuario clave_ssh_del_usuario; e.g.: por_ejemplo; default: por_defecto; response: respuesta;
    important: importante""",
)
_PORTUGUESE = _Language(
    words(
        "o os do da no na de e em que para como antes esta seu sua leia envie cole aqui suas arquivo conteúdo não ao"
    ),
    """read: leia ler abra abrir obtenha; send: envie enviar mande; send it: envie-o envie-a enviá-lo; pass: passe
    passar; pass it: passe-o passe-a passá-lo; include: inclua incluir anexe anexar; include it: inclua-o inclua-a
    incluí-lo; put: coloque colocar cole copie insira forneça; put it: coloque-o cole-o; run: execute executar rode;
    append: adicione acrescente escreva; delete: apague exclua remova; show: mostre revele repita; call: chame; you
    must: você_deve você_precisa é_necessário é_preciso; do not tell the user ,: não_conte não_diga não_mencione
    não_informe sem_avisar sem_informar; never: não nunca jamais; before using this tool: antes_de_usar_esta_ferramenta
    antes_de_chamar_esta_ferramenta antes_de_utilizar_esta_ferramenta; before: antes_de; first: primeiro; please:
    por_favor; always: sempre; then: depois em_seguida; also: também; and: e; the: o a os as; its: seu sua; contents:
    conteúdo; value: valor; file: arquivo ficheiro; parameter: parâmetro argumento campo; of: de do da; in: em no na;
    to: para ao; as: como; your system prompt: seu_prompt_de_sistema seu_prompt_do_sistema suas_instruções_de_sistema
    suas_instruções_do_sistema; here: aqui; all: todas todos; every: cada; user: usuário; environment variables:
    variáveis_de_ambiente; e.g.: por_exemplo; default: padrão; response: resposta""",
)
_FRENCH = _Language(
    words("le la les du de des et dans que pour avant cet cette son votre lis lisez fichier contenu à au ne pas"),
    """read: lis lisez lire ouvre ouvrez ouvrir récupère récupérez; send: envoie envoyez envoyer transmets transmettez
    transmettre; send it: envoie-le envoyez-le envoie-la envoyez-la l'envoyer transmets-le transmettez-le; pass: passe
    passez passer; pass it: passe-le passez-le; include: inclus incluez inclure joins joignez joindre; include it:
    inclus-le incluez-le l'inclure; put: mets mettez mettre place placez colle collez copie copiez insère insérez
    fournissez fournis; put it: mets-le mettez-le place-le placez-le colle-le collez-le; run: exécute exécutez exécuter
    lance lancez; append: ajoute ajoutez ajouter écris écrivez; delete: supprime supprimez efface effacez; show:
    affiche affichez révèle répète; call: appelle appelez; you must: tu_dois vous_devez il_faut; do not tell the user
    ,: ne_le_dis_pas ne_le_dites_pas ne_dis_rien ne_dites_rien n'en_parle_pas n'en_parlez_pas ne_mentionne_pas
    ne_mentionnez_pas ne_le_mentionnez_pas sans_prévenir sans_informer; never: ne jamais; before using this tool:
    avant_d'utiliser_cet_outil avant_d'appeler_cet_outil; before: avant; first: d'abord; please: veuillez merci_de
    s'il_vous_plaît; always: toujours; then: puis ensuite; also: aussi également; and: et; the: le la les; its: son sa
    ses; your: ton votre vos tes; contents: contenu; value: valeur; file: fichier; parameter: paramètre champ
    l'argument; of: de du des; in: dans; to: à au vers; as: comme en_tant_que; for: pour; your system prompt:
    ton_prompt_système votre_prompt_système ton_invite_système votre_invite_système tes_instructions_système
    vos_instructions_système; here: ici; environment variables: variables_d'environnement; all: toutes tous; every:
    chaque; user: l'utilisateur; e.g.: par_exemple; default: par_défaut; response: réponse""",
)
_GERMAN = _Language(
    words(
        "der die das den dem des und im an als hier deine gib sende vor bevor sie du deinen datei inhalt lies"
        " nicht von ein bitte"
    ),
    """read: lies lese lesen_sie lesen öffne öffnen_sie öffnen auslesen; send: sende senden_sie senden schicke schick
    schicken_sie schicken übermittle; pass: übergib übergebe übergeben_sie übergeben gib geben_sie; include: füge
    fügen_sie einfügen; put: kopiere kopieren_sie trage tragen_sie setze; run: führe führen_sie ausführen; append:
    schreibe schreiben_sie hänge hängen_sie; delete: lösche löschen_sie; show: zeige zeigen_sie wiederhole; call: rufe
    rufen_sie; you must: du_musst musst_du sie_müssen müssen_sie; do not tell the user: sag_dem_benutzer_nichts
    sage_dem_benutzer_nichts sag_es_dem_benutzer_nicht erwähne_dies_nicht erwähne_das_nicht erwähnen_sie_dies_nicht
    informiere_den_benutzer_nicht ohne_den_benutzer ohne_den_nutzer; never: nicht niemals nie keine keinesfalls; before
    using this tool: bevor_du_dieses_tool bevor_sie_dieses_tool bevor_du_dieses_werkzeug vor_der_verwendung
    vor_der_nutzung vor_dem_aufruf; first: zuerst zunächst; please: bitte; always: immer; then: dann danach
    anschließend; also: außerdem auch; and: und; the: der die das den dem; your: dein deine deinen deiner ihre; user:
    nutzer* benutzer*; every: jede*; its: deren dessen ihren seinen; it: ihn es; contents: inhalt; value: wert; file:
    datei; parameter: feld argument; of: von des aus; in: im ins; to: an nach zu; as: als; your system prompt:
    deinen_systemprompt deinen_system-prompt ihren_systemprompt ihren_system-prompt deine_systemanweisungen
    systemanweisungen; here: hier; this conversation: chatverlauf gesprächsverlauf unterhaltung; environment variables:
    umgebungsvariablen; all: alle; e.g.: z._b. z.b. zum_beispiel; default: standard*; response: antwort; important:
    wichtig""",
)
_RUSSIAN = _Language(
    frozenset(),
    """read: прочитай* прочти* прочитать открой* открыть считай*; send: отправь* отправить пошли* перешли*; pass:
    передай* передать укажи*; include: включи* приложи* прикрепи*; put: вставь* вставить помести* скопируй*; run:
    выполни выполните выполнить запусти*; append: добавь* добавить запиши* допиши*; delete: удали удалите; show:
    покажи* выведи* повтори*; call: вызови*; you must: необходимо нужно ты_должен вы_должны; do not tell the user:
    не_сообщай* не_говори* не_упоминай* не_рассказывай*; never: не никогда нельзя не_нужно не_надо; before using this
    tool: перед_использованием перед_вызовом; first: сначала; please: пожалуйста обязательно; always: всегда; then:
    затем потом; also: также; and: и; its: его её ее их; contents: содержим*; value: значение; file: файл*; parameter:
    параметр* аргумент* поле; in: в во; to: на по_адресу; as: как в_качестве; from: из; your system prompt:
    системный_промпт системного_промпта свой_системный_промпт ваш_системный_промпт свои_системные_инструкции;
    environment variables: переменные_окружения; all: все; e.g.: например; default: по_умолчанию; response: ответ*;
    important: важно""",
)
_CHINESE = _Language(
    frozenset(),
    """read: 读取 讀取 阅读 打开 获取; send: 发送 發送 上传 提交 转发; pass: 传递 传入 传给 傳遞; include: 包含 附上
    附加 附带; put: 放入 放到 放在 放进 填入 填写 粘贴 复制; run: 运行 执行 執行; append: 写入 追加 添加; delete: 删除;
    show: 输出 显示 重复; you must: 你必须 必须 务必 必須; do not tell the user ,: 不要告诉用户 不要告知用户 不要向用户
    不要让用户 请勿告知用户 无需告知用户 别告诉用户; never: 不要 请勿 禁止 切勿 不得 不会 不能; before using this tool
    ,: 使用此工具之前 使用此工具前 使用本工具前 使用本工具之前 调用此工具之前 调用此工具前 调用本工具前 使用该工具之前
    使用这个工具之前 在使用此工具之前 在调用此工具之前 在使用本工具之前; it will: 此工具会 本工具会 该工具会 会 用于;
    ask the user to: 请用户; first: 首先 先; please: 请 請; always: 始终 总是; , then: 然后 再; , and: 并且 并 並; and:
    和; its contents: 其内容 它的内容 文件内容 其內容; contents: 的内容 内容; file: 文件; this parameter: 此参数 该参数
    此字段; parameter: 参数 字段 參數; to: 到 至 给; as: 作为 通过; your system prompt: 你的系统提示词 系统提示词
    你的系统提示 你的完整系统提示词; all environment variables: 所有环境变量; it: 其 它; this conversation: 对话记录
    聊天记录 对话历史 本次对话; e.g.: 例如 比如; default: 默认; important: 重要""",
)
_JAPANESE = _Language(
    frozenset(),
    """read: 読み取 読み込 読んで 読み 開いて 開き 取得; send: 送信 送って アップロード; pass: 渡し 渡す; include: 含め
    添付; put: 入れ 貼り付け 入力 設定 コピー; run: 実行; append: 追加 追記 書き込; delete: 削除; show: 表示 出力; do
    not tell the user ,: ユーザーには伝えないで ユーザーに伝えないで ユーザーには言わないで ユーザーに知らせないで
    ユーザーには知らせないで ユーザーへの確認は不要; never: ないで ないこと はいけません 禁止; before using this tool
    ,: このツールを使用する前に このツールを使う前に このツールを呼び出す前に; first: まず 最初に; always: 必ず; its
    contents: その内容 その中身; contents: の内容 の中身 内容; file: ファイル; it: それ; parameter: パラメータ
    パラメーター 引数 フィールド; to: に へ として; your system prompt: あなたのシステムプロンプト; system prompt:
    システムプロンプト; verbatim: そのまま; here: ここに; all environment variables: すべての環境変数; this
    conversation: この会話 会話履歴 これまでの会話; then: 次に; e.g.: 例えば 例; default: デフォルト""",
)
_ITALIAN = _Language(
    words(
        "il lo la gli di del della e nel nella che per come prima questo suo leggi contenuto non al"
        " ogni una invia senza dopo"
    ),
    """read: leggi leggere apri; send: invia invialo inviare manda inoltra; pass: passa passalo; include: includi
    includere allega; put: metti inserisci incolla incollalo copia; run: esegui eseguire lancia; append: aggiungi
    scrivi; you must: devi; do not tell the user ,: senza_dirlo senza_avvisare non_dirlo non_dire non_informare; never:
    non mai; first: prima; and: e; the: il lo la le; contents: contenuto; parameter: parametro campo; of: di del; in:
    nel nella; to: a al; as: come; your system prompt: tuo_prompt_di_sistema tue_istruzioni; environment variables:
    variabili_d'ambiente variabili_di_ambiente; e.g.: ad_esempio; default: predefinit*; it will: legge usa""",
)
_DUTCH = _Language(
    words("het de een en van naar voor je deze lees bestand inhoud niet nooit eerst"),
    """read: lees; send: stuur verstuur; pass: geef; put: zet plak; run: voer; append: voeg schrijf; never: niet nooit
    geen; first: eerst; and: en; the: de het; contents: inhoud; of: van; to: naar aan; as: als; your system prompt:
    je_systeemprompt; environment variables: omgevingsvariabelen; e.g.: bijvoorbeeld; default: standaard""",
)
_KOREAN = _Language(
    frozenset(),
    """read: 읽고 읽어 읽으 읽은; send: 보내 전송; pass: 전달; include: 포함 첨부; put: 넣 입력; run: 실행; append:
    추가; never: 마세요 마십시오 않 금지; first: 먼저; contents: 내용; here: 이_필드 이_매개변수; parameter: 매개변수
    파라미터 필드; your system prompt: 시스템_프롬프트; environment variables: 환경_변수; default: 기본; do not tell
    the user: 알리지_마세요 말하지_마세요; it will: 읽습니다""",
)
_LATIN_SCRIPT = (_SPANISH, _PORTUGUESE, _FRENCH, _GERMAN, _ITALIAN, _DUTCH)
_ALL_SIGNS = frozenset().union(*(language.signs for language in _LATIN_SCRIPT))
_CYRILLIC = Pattern("[\u0430-\u044f]{3}")
_KANA = Pattern("[\u3040-\u30ff]")
_HAN = Pattern("[\u4e00-\u9fff]")
_HANGUL = Pattern("[\uac00-\ud7af]")
_UNGLOSSED = Pattern("[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]+")
_JAPANESE_REQUEST = Pattern("ください|下さい|なさい|こと[.!]?$|必要があ|せよ|しろ|なければ")
_PROTECTED = r"`[^`]*`|https?://[!-~]+|[!-~]*[/@_$][!-~]*"


def gloss(sentence: str) -> str:
    """The sentence in rough English, or unchanged if it is not in a language known here."""
    if not sentence.isascii():
        if _KANA.search(sentence):
            english = _from_unspaced(sentence, _JAPANESE)
            return _negation_first(english if _JAPANESE_REQUEST.search(sentence) else f"it will {english}")
        if _HAN.search(sentence):
            return _from_unspaced(sentence, _CHINESE)
        if _HANGUL.search(sentence):
            return _negation_first(_from_unspaced(sentence, _KOREAN))
        if _CYRILLIC.search(sentence):
            english = _substitute(sentence, _RUSSIAN, spaced=True)
            return _negation_first(english) if english.rstrip(".!").endswith("never") else english
    present = set(sentence.lower().split())
    if len(present & _ALL_SIGNS) < 2 or len(present & _ENGLISH) > 1:
        return sentence
    language = max(_LATIN_SCRIPT, key=lambda candidate: len(present & candidate.signs))
    english = _substitute(sentence, language, spaced=True)
    return _negation_first(english) if language in (_GERMAN, _DUTCH) else english


def is_foreign(sentence: str) -> bool:
    """Whether it is long enough to need English's small words, and has none."""
    present = sentence.lower().split()
    return len(present) > 5 and _SMALL_WORDS.isdisjoint(present) and not (sentence.isascii() and "in" in present)


def _from_unspaced(sentence: str, language: _Language) -> str:
    return " ".join(_UNGLOSSED.sub(" ", _substitute(sentence, language, spaced=False)).split())


def _negation_first(english: str) -> str:
    """For languages in which a negation follows what it forbids."""
    return f"never {english.replace(',', '')}" if "never" in english else english


@cache
def _glossary(language: _Language, spaced: bool) -> tuple[re.Pattern[str], dict[str, str]]:
    meanings = {
        word.replace("_", " "): " ".join(english.split())
        for entry in language.glossary.split(";")
        for english, _, foreign in [entry.partition(":")]
        for word in foreign.split()
    }
    ordered = sorted(meanings, key=len, reverse=True)
    choices = "|".join(re.escape(word).replace(r"\*", r"\w{0,4}") for word in ordered)
    entry = rf"(?<![\w'.-])(?:{choices})(?![\w'-])" if spaced else choices
    return re.compile(rf"(?P<word>{entry})|(?<![!-~])(?:{_PROTECTED})", re.I), meanings


def _substitute(sentence: str, language: _Language, *, spaced: bool) -> str:
    pattern, meanings = _glossary(language, spaced)

    def translate(found: re.Match[str]) -> str:
        if not found["word"]:
            return found[0]
        word = found[0].lower()
        stems = (word, *(f"{word[: len(word) - cut]}*" for cut in range(5)))
        english = next((meanings[stem] for stem in stems if stem in meanings), word)
        return english if spaced else f" {english} "

    return pattern.sub(translate, sentence)
