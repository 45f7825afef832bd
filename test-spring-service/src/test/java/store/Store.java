package store;

import dev.seawall.messaging.Message;
import dev.seawall.messaging.Outbox;
import dev.seawall.messaging.OutboxRelay;
import dev.seawall.spring.TransactionalMessages;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.bson.Document;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.mail.SimpleMailMessage;
import org.springframework.mail.javamail.JavaMailSender;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** A service with one of everything. Only its outbox knows of Seawall. Each page takes a name, and leaves that where it went. */
@SpringBootApplication
@EnableCaching
@EnableScheduling
public class Store {
    public static void main(String[] arguments) {
        SpringApplication.run(Store.class, arguments);
    }

    @Entity(name = "Effect")
    @jakarta.persistence.Table(name = "effects")
    public static class Effect {
        @Id
        String name;
    }

    @Service
    public static class Books {
        @Autowired
        EntityManager entities;

        @Autowired
        TransactionalMessages messages;

        @Transactional
        public void enter(String name) {
            Effect effect = new Effect();
            effect.name = name;
            entities.merge(effect);
            entities.flush();
        }

        @Transactional
        public void order(String name) {
            enter("order " + name);
            messages.send(Message.to("receipts").key(name).body(name).build());
        }

        @Cacheable("prices")
        public String price(String name) {
            return "price of " + name;
        }
    }

    @RestController
    public static class Pages {
        @Autowired
        Books books;

        @Autowired
        JdbcTemplate jdbc;

        @Autowired
        KafkaTemplate<Object, Object> kafka;

        @Autowired
        RabbitTemplate rabbit;

        @Autowired
        StringRedisTemplate redis;

        @Autowired
        MongoTemplate mongo;

        @Autowired
        JavaMailSender mail;

        @Value("${run}")
        String run;

        @Value("${silent-port}")
        int silentPort;

        @GetMapping("/order")
        void order(@RequestParam("n") String name) {
            books.order(name);
        }

        @GetMapping({"/price", "/private"})
        String price(@RequestParam("n") String name) {
            return books.price(name);
        }

        @GetMapping("/redis")
        void redis(@RequestParam("n") String name) {
            redis.opsForValue().set(name, "seen");
        }

        @GetMapping("/mongo")
        void mongo(@RequestParam("n") String name) {
            mongo.insert(new Document(Map.of("_id", name)), "visits");
        }

        @GetMapping("/kafka")
        void kafka(@RequestParam("n") String name) {
            kafka.send(run, name, name).join();
        }

        @GetMapping("/rabbit")
        void rabbit(@RequestParam("n") String name) {
            CachingConnectionFactory.class.cast(rabbit.getConnectionFactory()).getHost();
            rabbit.invoke(channel -> {
                channel.convertAndSend(run, name);
                channel.waitForConfirmsOrDie(60_000);
                return null;
            });
        }

        @GetMapping("/mail")
        void mail(@RequestParam("n") String name) {
            mail.send(mailAbout("mail " + name));
        }

        @GetMapping("/undeclared-socket")
        int undeclaredSocket() throws IOException {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), silentPort)) {
                return socket.getInputStream().read();
            }
        }

        @GetMapping("/undeclared-wait")
        void undeclaredWait() throws InterruptedException {
            new CountDownLatch(1).await();
        }

        @GetMapping("/slow-commit")
        String commit() throws InterruptedException {
            Thread.sleep(2500);
            return "committed";
        }

        @KafkaListener(id = "billing", groupId = "${run}", topics = "${run}")
        void fromKafka(String name) {
            books.enter("kafka " + name);
        }

        @RabbitListener(queues = "${run}")
        void fromRabbit(String name) {
            books.enter("rabbit " + name);
        }

        @Scheduled(fixedDelay = 500)
        void ship() {
            jdbc.update(
                    "INSERT INTO effects SELECT 'shipped ' || substr(name, 7) FROM effects WHERE name LIKE 'order %'"
                            + " EXCEPT SELECT name FROM effects");
        }
    }

    static SimpleMailMessage mailAbout(String subject) {
        SimpleMailMessage message = new SimpleMailMessage();
        message.setFrom("store@example.com");
        message.setTo("buyer@example.com");
        message.setSubject(subject);
        message.setText(subject);
        return message;
    }

    @Bean
    OutboxRelay receipts(Outbox outbox, JavaMailSender mail) {
        return OutboxRelay.builder(outbox, message -> mail.send(mailAbout("receipt " + message.text())))
                .build();
    }

    @Bean
    Queue queue(@Value("${run}") String run) {
        return new Queue(run);
    }

    @Bean
    SecurityFilterChain security(HttpSecurity http) throws Exception {
        return http.authorizeHttpRequests(all -> all.requestMatchers("/private")
                        .authenticated()
                        .anyRequest()
                        .permitAll())
                .oauth2ResourceServer(server -> server.jwt(Customizer.withDefaults()))
                .build();
    }
}
