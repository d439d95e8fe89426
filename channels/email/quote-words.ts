/** The words by which quote-heads.ts decides where a line's shape says too little. */

const anyOf = (words: string) => words.trim().split(/\s+/).join('|').replaceAll('_', ' ');

export const SENDER_LABEL = new RegExp(
  `^(${anyOf(`
    from sender von de da van från fra frá od lähettäjä saatja feladó kimden gönderen de_la nuo no dari daripada từ
    от от_кого отправитель від від_кого од από מאת من از प्रेषक จาก 发件人 發件人 寄件者 寄件人 差出人 送信者 送信元 보낸_?사람
    发信人 發信人 寄信人 发件者 发送人 发送者 傳送者 来自 來自 送信人 送り主 発信者 発信元
  `)})$`,
  'iu',
);

/** "From" also heads a journey or a period. A mail program that writes it goes on with one of the other labels. */
export const FROM_LABEL = /^(from|von|de|da|van)$/i;
export const MAIL_LABEL = new RegExp(
  `^(${anyOf(`
    sent subject cc gesendet betreff envoyé objet sujet envia asunto assunto assumpte inviato oggetto verzonden onderwerp
  `)})`,
  'iu',
);

/**
 * Labels of people's own lists, of logs and of commits, which are no unknown language's word for the sender. The list of
 * senders covers Chinese and Japanese, so every other label in those scripts is one too.
 */
export const ORDINARY_LABEL = new RegExp(
  `^(${anyOf(`
    to cc author committer owner assignee reporter reviewer contact customer client user account login name e-?mail
    organi[sz]er host attendees? guests? with who when where what date time start end due deadline title topic location room
    note status priority trace debug info notice warn warning error fatal critical
    wann wer wo termin ort kontakt ansprechpartner
  `)})$|[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}]`,
  'iu',
);

/** Stems of what a banner calls the earlier mail. An "error message" is the member's paste. */
export const NAMES_MAIL = new RegExp(
  `(?<!(error|log|commit) )(${anyOf(`
    mail forward original reply messag mensa[jgx] missatge mesaj nachricht bericht meddel melding besked viesti sõnum wiadomo
    zpráv správ üzenet ileti poruk sporočil laiškas pranešim ziņojum pesan mesej thư сообщени письм повідомлен съобщени порук
    μήνυμα הודעה رسالة پیام संदेश मैसेज ข้อความ จดหมาย 邮件 郵件 信件 原文 转发 轉寄 転送 メッセージ メール 메일 메시지
  `)})`,
  'iu',
);

const VERBS = anyOf(`
  wrote writes schrieb écrit escribió escriure escreveu scritto schreef skrev skrifaði kirjoitti kirjutas napsal napísal
  napisał pisze napisao napisala írta yazdı scris menulis viết написал написав написа пишет пише έγραψε כתב كتب نوشت
  लिखा เขียนว่า 写道 寫道 のメッセージ 書きました 작성
`);
/** "napsal(a):" and "написала:" have an ending after the verb. */
export const WROTE = new RegExp(`(${VERBS})[\\p{L}()/]{0,4}\\s*[:：]`, 'iu');
export const HAS_VERB = new RegExp(VERBS, 'iu');
/** What follows these is the member's own text, or a program's output. Capitals matter: "Customer Service" is a sender. */
export const NOBODY_ELSE_WROTE = new RegExp(
  `\\b((I|[Ww]e|[Ii]t|([Tt]he|[Tt]his|[Mm]y|[Oo]ur) (${anyOf(`
    script program app server service tool command test job build compiler log logger
  `)})) (then |just |only |always )?|re|over)(wrote|writes)`,
);
/** Before its date an attribution has a word such as "On". A member's heading has more: "Agenda for 1 March…". */
export const HEADING_BEFORE_DATE =
  /^\P{Nd}*(\S (for|to|the|this|with|of|by|until|before|on|is|für|bis) |\p{sc=Han}{3})/u;
export const FORWARD_INTRO =
  /^((begin )?forwarded message|anfang der weitergeleiteten (nachricht|e-mail)|début du message (transféré|réexpédié)|inicio del mensaje reenviado|下面是被转发的邮件)\s*[:：]$/i;
