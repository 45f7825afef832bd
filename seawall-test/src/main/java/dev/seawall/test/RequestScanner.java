package dev.seawall.test;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds where the HTTP/1 requests in a client's bytes begin and end. It changes nothing, and gives up on any other protocol.
 * An HTTP library would bring its version into the tests of every user.
 */
final class RequestScanner {
    /** Below the size of a connection's buffer, which may have to hold a whole request line. */
    private static final int LONGEST_REQUEST_LINE = 8000;

    private static final int LONGEST_HEADER_KEPT = 1000;
    private static final Pattern REQUEST =
            Pattern.compile("([A-Z-]+) ((?:https?://[^/ ]+)?([^? ]*)\\S*) HTTP/1\\.[01]");
    private static final Pattern CHUNK_SIZE = Pattern.compile("(\\p{XDigit}{1,15}) *(;.*)?");

    enum Event {
        NONE,
        REQUEST_LINE,
        /** The client sends its body only once it has heard from the server. */
        AWAITS_CONTINUE,
        END
    }

    private enum Part {
        REQUEST_LINE,
        HEADERS,
        BODY,
        CHUNK_SIZE,
        CHUNK,
        CHUNK_END,
        TRAILERS,
        OTHER_PROTOCOL
    }

    private final StringBuilder line = new StringBuilder();
    private final MessageDigest digest = sha256();
    private Part part = Part.REQUEST_LINE;
    private int requestLineBytes;
    private long bodyLeft;
    private boolean isChunked;
    private boolean awaitsContinue;
    private String method = "";
    private String path = "";
    private @Nullable String key;

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    boolean isHttp() {
        return part != Part.OTHER_PROTOCOL;
    }

    /** Whether the last request has been sent in full. */
    boolean isBetweenRequests() {
        return part == Part.REQUEST_LINE;
    }

    /** The bytes of the request line that is being read, or of the last one. */
    int requestLineBytes() {
        return requestLineBytes;
    }

    String path() {
        return path;
    }

    /** Returns the request that has just ended. */
    ProxiedRequest request(int injectedStatus) {
        return new ProxiedRequest(
                method, path, key, ByteBuffer.wrap(digest.digest()).getLong(), injectedStatus);
    }

    Event next(byte next) {
        if (part == Part.BODY || part == Part.CHUNK) {
            digest.update(next);
            return --bodyLeft > 0 ? Event.NONE : part == Part.BODY ? end() : goTo(Part.CHUNK_END);
        }
        if (part == Part.REQUEST_LINE) {
            boolean fits = requestLineBytes++ == 0
                    ? next >= 'A' && next <= 'Z'
                    : next < 0 || next >= ' ' || next == '\r' || next == '\n';
            if (!fits || requestLineBytes > LONGEST_REQUEST_LINE) {
                return goTo(Part.OTHER_PROTOCOL);
            }
        }
        if (next == '\n') {
            String text = line.toString().strip();
            line.setLength(0);
            return takeLine(text);
        }
        if (part == Part.REQUEST_LINE || line.length() < LONGEST_HEADER_KEPT) {
            line.append((char) (next & 0xff));
        }
        return Event.NONE;
    }

    private Event takeLine(String text) {
        return switch (part) {
            case REQUEST_LINE -> takeRequestLine(REQUEST.matcher(text));
            case HEADERS -> text.isEmpty() ? endHeaders() : takeHeader(text);
            case CHUNK_SIZE -> takeChunkSize(CHUNK_SIZE.matcher(text));
            case CHUNK_END -> goTo(Part.CHUNK_SIZE);
            case TRAILERS -> text.isEmpty() ? end() : Event.NONE;
            case BODY, CHUNK, OTHER_PROTOCOL -> Event.NONE;
        };
    }

    private Event takeRequestLine(Matcher words) {
        if (!words.matches()) {
            return goTo(Part.OTHER_PROTOCOL);
        }
        method = words.group(1);
        path = words.group(3);
        digest.update((method + " " + words.group(2) + " ").getBytes(ISO_8859_1));
        key = null;
        bodyLeft = 0;
        isChunked = false;
        awaitsContinue = false;
        part = Part.HEADERS;
        return Event.REQUEST_LINE;
    }

    private Event takeHeader(String text) {
        int colon = text.indexOf(':');
        String name = text.substring(0, Math.max(0, colon)).toLowerCase(Locale.ROOT);
        String value = text.substring(colon + 1).strip();
        if (name.equals("content-length") && value.matches("\\d{1,18}")) {
            bodyLeft = Long.parseLong(value);
        } else if (name.contains("idempoten") && key == null && !value.isEmpty()) {
            key = value;
        }
        isChunked |= name.equals("transfer-encoding");
        awaitsContinue |= name.equals("expect");
        return Event.NONE;
    }

    private Event endHeaders() {
        if (!isChunked && bodyLeft == 0) {
            return end();
        }
        part = isChunked ? Part.CHUNK_SIZE : Part.BODY;
        return awaitsContinue ? Event.AWAITS_CONTINUE : Event.NONE;
    }

    private Event takeChunkSize(Matcher size) {
        if (!size.matches()) {
            return goTo(Part.OTHER_PROTOCOL);
        }
        bodyLeft = Long.parseLong(size.group(1), 16);
        return goTo(bodyLeft == 0 ? Part.TRAILERS : Part.CHUNK);
    }

    private Event end() {
        part = Part.REQUEST_LINE;
        requestLineBytes = 0;
        return Event.END;
    }

    private Event goTo(Part next) {
        part = next;
        return Event.NONE;
    }
}
