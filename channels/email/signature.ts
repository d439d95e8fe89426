/**
 * Takes the greeting and the signature off a mail, so that a command in it can be read. "send" cannot be taken back, so
 * only what is known to be a signature is removed. If any other line remains, the mail is no bare command, and a model
 * reads it.
 */

const anyOf = (phrases: string) => phrases.trim().replace(/\s*,\s*/g, '|');

const SIGN_OFFS = anyOf(`
  (many )?thanks( a lot| so much| again| in advance)?, thank you( very much| so much)?, thx, cheers, (all the )?best, br,
  ((with )?(best|kind|kindest|warm|warmest) )?(regards|wishes), rgds, (yours )?sincerely, yours( truly| faithfully)?,
  (vielen |besten )?danke?( schön)?, (mit )?((viele|beste|liebe|schöne|freundliche)n? )?gr(ü|u)(ß|ss)(en?)?, mfg, lg, vg,
  merci( beaucoup)?, (bien )?cordialement, bien à (vous|toi), bonne (journée|soirée),
  (muchas )?gracias, (un )?saludos?( cordiales)?, atentamente, obrigad[oa], abraços?, atenciosamente, cumprimentos,
  grazie( mille)?, (cordiali |distinti )?saluti, bedankt, dank je, (met vriendelijke )?groet(en|jes)?,
  tack, takk?, mvh, med (vänlig hälsning|vennlig hilsen|venlig hilsen), kiitos, terveisin, dzięki, dziękuję, pozdrawiam,
  děkuji, díky, s pozdravem, köszönöm, üdv, teşekkürler, saygılarımla, terima kasih, cảm ơn,
  спасибо, с уважением, дякую, з повагою, ευχαριστώ, תודה, شكرا, धन्यवाद,
  谢谢[你您]?, 謝謝[你您]?, 多谢, 感谢, 辛苦了, 祝好, 此致, 敬礼, 顺祝商祺,
  (よろしく|宜しく)お願い(します|いたします|致します), ありがとうございます, 감사합니다
`);
const SIGN_OFF = new RegExp(`^(${SIGN_OFFS})((,| and| &|/)? ?(${SIGN_OFFS}))?(?:$|[ ,.!。、]+)(?<name>.*)$`, 'iu');
const GREETING = /^(hi|hello|hey|dear|hallo|bonjour|salut|hola|ciao|你好|您好)( [\p{L}-]+)?[,!:]?$/iu;

/** A phone's line says in some language that it was sent, and names the device or the app. */
const SENT = new RegExp(
  `^(${anyOf(`
    sent (from|with|via|using), get outlook, von .* gesendet, gesendet, envoyé, obtenir, télécharge[rz], enviado, obtener, obter,
    inviato, verzonden, verstuurd, skickat, sendt, lähetetty, wysłane, odesláno, dikirim, отправлено, надіслано,
    发自, 来自, 获取, 從我的, 从我的, 取得
  `)})|(から送信|を取得|에서 보냄|gönderildi|küldve|herunterladen)$`,
  'iu',
);
const DEVICE =
  /iphone|ipad|android|ios|outlook|galaxy|samsung|huawei|xiaomi|pixel|blackberry|windows|mail|phone|mobile|superhuman|spark|手机|手機|邮箱|华为|小米|飞书|企业微信/i;
const MAX_PHONE_LINE_CHARS = 60;

/** Words that make a line an afterthought, even if it looks like a name or a title. */
const AFTERTHOUGHT = new RegExp(
  `(?<!\\p{L})(${anyOf(`
    p\\.?s, but, not?, don.?t, never, wait, hold, stop, cancel, only, if, unless, after, before, until, later, first, instead,
    actually, oh, sorry, except, without, change, add, remove, use, also, to, b?cc,
    next, week, month, today, tomorrow, tonight, morning, afternoon, evening, noon, (mon|tues|wednes|thurs|fri|satur|sun)day,
    aber, nicht, erst, morgen, mais, pas, demain, pero, mañana, но, не, завтра
  `)})(?!\\p{L})|[但别不先改等再后]|明天|周[一二三四五六日末]|\\?`,
  'iu',
);
/** Each word has a capital, but for the small ones in "Head of Sales" or "Ada van Dijk". */
const CAPITALISED = /^(?=\p{Lu})(?:(?:[\p{Lu}\d]\S*|of|and|at|for|the|v[ao]n|de[rnl]?|[&|/·•,-])(?: |$)){1,10}$/u;
/** A title in small letters, as in "Software engineer". "Ask my manager" does not match. */
const JOB_TITLE =
  /^((senior|junior|staff|principal|lead|software|product|project|program|engineering|data|sales|marketing|account|office|research|technical|tech|team|backend|frontend|security) ){0,3}(engineer|developer|manager|designer|director|lead|analyst|scientist|consultant|assistant|architect)$/i;
const PRONOUNS = / ?\(?\b(she|he|they) ?\/ ?(her|him|them)(\/\w+)?\)?/gi;
const CHINESE_NAME =
  /^[小老王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡]\p{sc=Han}{1,2}$/u;
const CHINESE_TITLE = /^[\p{L} |/]{0,30}(公司|集团|部|中心|经理|总监|工程师|株式会社)$/u;
const ADDRESS_OR_NUMBER = /\S+@\S+|(https?:\/\/|www\.)\S+|\b[\w-]+\.[a-z]{2,}\b|\+?\(?\d[\d ().-]{6,}\d/g;
const DISCLAIMER = /^(?=.{120}).*(confidential|intended recipient|vertraulich|confidentiel|保密)/i;

const MAX_COMMAND_LINES = 3;
const MAX_CHARS = 5000;

const wordsOf = (text: string): string[] => text.toLowerCase().match(/\p{L}+/gu) ?? [];

function isKnownName(line: string, names: string[]): boolean {
  const known = names.flatMap(wordsOf);
  const words = wordsOf(line);
  return (
    words.length > 0 &&
    !/[\d?]/.test(line) &&
    words.every((word) => known.some((name) => name === word || name[0] === word))
  );
}

const looksLikeName = (line: string) => (CAPITALISED.test(line) || CHINESE_NAME.test(line)) && !AFTERTHOUGHT.test(line);

function isPhoneLine(line: string): boolean {
  const words = line.replace(/ ?[<[(]https?:\S*/g, '').replace(/[.。]$/, '');
  return words.length <= MAX_PHONE_LINE_CHARS && SENT.test(words) && DEVICE.test(words) && !AFTERTHOUGHT.test(words);
}

/** A title, a company, or a way to reach the sender. */
function isDetail(line: string): boolean {
  const rest = line.replace(ADDRESS_OR_NUMBER, ' ');
  const isContact = rest !== line && wordsOf(rest.replace(/\p{L}+\.? ?:/gu, '')).length <= 1;
  return (
    DISCLAIMER.test(line) ||
    (!AFTERTHOUGHT.test(rest) &&
      (isContact ||
        CAPITALISED.test(line) ||
        /^\d+ \p{Lu}/u.test(line) ||
        JOB_TITLE.test(line) ||
        CHINESE_TITLE.test(line) ||
        /^\[(cid|image):/.test(line)))
  );
}

/** Mail programs put "--" above a signature, which can say anything. People also type it, above a postscript. */
function isPostscript(lines: string[], names: string[]): boolean {
  const [first = ''] = lines;
  const startsInMidSentence =
    /^\p{Ll}+ \p{Ll}/u.test(first) && !isKnownName(first, names) && !SIGN_OFF.test(first) && !isPhoneLine(first);
  return startsInMidSentence || lines.some((line) => AFTERTHOUGHT.exec(line)?.index === 0);
}

function isSignature(lines: string[], names: string[]): boolean {
  let [signedOff, named] = [false, false];
  for (const [index, line] of lines.entries()) {
    if (line === '--') return !isPostscript(lines.slice(index + 1), names);
    if (isPhoneLine(line) || !/[\p{L}\p{N}?]/u.test(line)) continue;
    const signOff = SIGN_OFF.exec(line);
    signedOff ||= signOff !== null;
    const name = (signOff?.groups?.name ?? line).replace(/^[-–—~/ ]+/, '');
    if (!/[\p{L}\p{N}?]/u.test(name)) continue;
    const startsWithName = isKnownName(name.split(' ')[0]!, names);
    if (isKnownName(name, names) || ((signedOff || startsWithName) && !named && looksLikeName(name))) named = true;
    else if (!named || !isDetail(line)) return false;
  }
  return true;
}

/** `names` are those by which the sender is known. */
export function withoutSignature(words: string, names: string[]): string {
  if (words.length > MAX_CHARS) return words;
  const lines = words
    .normalize('NFKC')
    .replace(/\p{Cf}|&nbsp;/gu, ' ')
    .replace(PRONOUNS, '')
    .split('\n')
    .map((line) => line.replace(/\s+/g, ' ').trim())
    .filter(Boolean);
  if (lines.length > 1 && GREETING.test(lines[0]!) && !AFTERTHOUGHT.test(lines[0]!)) lines.shift();
  // The sign-off may share the command's line, as in "Send it, thanks!".
  const [, command, signOff] = /^(.+?)[,.!。] ?(.+)$/.exec(lines[0] ?? '') ?? [];
  if (command && signOff && SIGN_OFF.test(signOff)) lines.splice(0, 1, command, signOff);
  for (let length = 1; length <= MAX_COMMAND_LINES; length++)
    if (isSignature(lines.slice(length), names)) return lines.slice(0, length).join('\n');
  return words;
}
