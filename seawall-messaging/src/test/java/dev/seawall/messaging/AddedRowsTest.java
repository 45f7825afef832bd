package dev.seawall.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.messaging.internal.outbox.AddedRows;
import dev.seawall.test.ManualTime;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class AddedRowsTest {
    private final ManualTime time = ManualTime.autoAdvancing();
    private final AddedRows added = new AddedRows();
    private final AddedRows.Pauses pauses = added.new Pauses(time, 100_000_000);

    private long millisOfPause(boolean hasJustSent) throws InterruptedException {
        long start = time.nanoTime();
        pauses.await(hasJustSent);
        return (time.nanoTime() - start) / 1_000_000;
    }

    @Test
    void aRowThatIsNeverCommittedIsLookedForDuringOnePollInterval() throws Exception {
        assertThat(millisOfPause(false)).isEqualTo(100);
        added.noteOne();
        List<Long> millis = new ArrayList<>();
        while (millis.size() < 17) {
            millis.add(millisOfPause(false));
        }

        assertThat(millis).startsWith(1L, 2L, 4L, 8L, 8L).endsWith(8L, 100L, 100L);
    }

    @Test
    void steadyTrafficIsTakenInBatches_andTheLookingEndsWithIt() throws Exception {
        added.noteOne();
        assertThat(millisOfPause(false)).isEqualTo(1);
        added.noteOne();
        assertThat(millisOfPause(true)).isEqualTo(25);
        assertThat(millisOfPause(true)).isEqualTo(100);
    }
}
