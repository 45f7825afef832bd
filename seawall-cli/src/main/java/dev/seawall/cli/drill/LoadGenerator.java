package dev.seawall.cli.drill;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Open-loop load: each request has a due time that no slow answer can move. One thread drives it and reads its results.
 * Times are nanoseconds since the start.
 */
final class LoadGenerator implements AutoCloseable {
    /** One page's schedule, and every request it has made. */
    static final class Track {
        final Plan.Page page;
        private final List<Sample> samples = new ArrayList<>();
        private long nextDue;

        private Track(Plan.Page page, long firstDue) {
            this.page = page;
            this.nextDue = firstDue;
        }

        RequestFigures between(long from, long to) {
            return new RequestFigures(List.copyOf(samples.subList(indexOf(from), indexOf(to))));
        }

        private int indexOf(long time) {
            int found = Collections.binarySearch(samples, new Sample(time, 0), Comparator.comparingLong(s -> s.due));
            return found >= 0 ? found : -found - 1;
        }
    }

    final List<Track> tracks = new ArrayList<>();
    private final Plan plan;
    private final RequestSender sender;
    private final long origin;
    private long position;
    private double pace = 1;

    LoadGenerator(Plan plan) {
        this.plan = plan;
        this.sender = new RequestSender(plan.timing(), this::now);
        for (Plan.Page page : plan.pages()) {
            tracks.add(new Track(page, (long) (tracks.size() * 1e9 / plan.totalRate())));
        }
        this.origin = System.nanoTime();
    }

    /** How far the schedule has been sent. */
    long position() {
        return position;
    }

    /** Sends the next {@code length} of the schedule, at a multiple of the plan's rates. */
    void advance(long length, double multiple) throws InterruptedException {
        for (Track track : tracks) {
            track.nextDue = position + (long) ((track.nextDue - position) * (pace / multiple));
        }
        pace = multiple;
        position += length;
        for (Track next = soonest(); next.nextDue < position; next = soonest()) {
            sleepUntil(next.nextDue);
            Sample sample = new Sample(next.nextDue, plan.timing().giveUp());
            next.samples.add(sample);
            next.nextDue += (long) (1e9 / (next.page.rate() * multiple));
            sender.send(next.page, sample);
        }
        sleepUntil(position);
    }

    /** Sends nothing for that long from now, and then takes the schedule up where it was. */
    void pause(long length) throws InterruptedException {
        long delay = now() + length - position;
        tracks.forEach(track -> track.nextDue += delay);
        position += delay;
        sleepUntil(position);
    }

    /** Sends a request that counts for no figure. */
    void sendOne(Plan.Page page) {
        sender.send(page, new Sample(now(), plan.timing().giveUp()));
    }

    /** Waits until each request has ended or been given up. */
    void drain() throws InterruptedException {
        while (sender.giveUpOnOverdue()) {
            TimeUnit.MILLISECONDS.sleep(10);
        }
    }

    private Track soonest() {
        return Collections.min(tracks, Comparator.comparingLong(track -> track.nextDue));
    }

    private void sleepUntil(long time) throws InterruptedException {
        sender.giveUpOnOverdue();
        TimeUnit.NANOSECONDS.sleep(time - now());
    }

    private long now() {
        return System.nanoTime() - origin;
    }

    @Override
    public void close() {
        sender.close();
    }
}
