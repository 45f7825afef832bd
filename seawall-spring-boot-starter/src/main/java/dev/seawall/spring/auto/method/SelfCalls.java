package dev.seawall.spring.auto.method;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/** Reads a bean's class for calls of its own guarded methods, which pass no proxy. */
final class SelfCalls extends ClassVisitor {
    private final Class<?> type;
    private final String self;
    private final Map<String, GuardedAnnotations.Declaration> guarded = new HashMap<>();
    private final List<String> problems = new ArrayList<>();

    private SelfCalls(Class<?> type) {
        super(SpringAsmInfo.ASM_VERSION);
        this.type = type;
        this.self = Type.getInternalName(type);
        GuardedAnnotations.in(type)
                .forEach((method, declaration) ->
                        guarded.put(method.getName() + Type.getMethodDescriptor(method), declaration));
    }

    /** Returns a warning for each. A generated class, or one in a native image, cannot be read and has none. */
    static List<String> in(Class<?> beanType) {
        if (GuardedAnnotations.in(beanType).isEmpty()) {
            return List.of();
        }
        SelfCalls reader = new SelfCalls(ClassUtils.getUserClass(beanType));
        try (InputStream file = reader.type.getResourceAsStream(ClassUtils.getClassFileName(reader.type))) {
            new ClassReader(file).accept(reader, ClassReader.SKIP_FRAMES);
            return reader.problems;
        } catch (IOException | IllegalArgumentException unreadable) {
            return List.of();
        }
    }

    @Override
    public @Nullable MethodVisitor visitMethod(
            int access, String name, String descriptor, @Nullable String signature, String @Nullable [] exceptions) {
        boolean mayCallAnother =
                (access & (Opcodes.ACC_STATIC | Opcodes.ACC_BRIDGE)) != 0 || descriptor.contains("L" + self + ";");
        return mayCallAnother ? null : new Body(name.replaceFirst("^lambda\\$(.*)\\$\\d+$", "$1"), access);
    }

    private final class Body extends MethodVisitor {
        private final String caller;
        private final boolean isPublic;
        private final List<String> found = new ArrayList<>();

        /** Whether it gets hold of another object of its class, which is how a bean calls its own proxy. */
        private boolean hasAnother;

        private int line;

        Body(String caller, int access) {
            super(SpringAsmInfo.ASM_VERSION);
            this.caller = caller;
            this.isPublic = (access & Opcodes.ACC_PUBLIC) != 0;
        }

        @Override
        public void visitLineNumber(int number, Label start) {
            line = number;
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
            hasAnother |= descriptor.equals("L" + self + ";");
        }

        @Override
        public void visitTypeInsn(int opcode, String named) {
            hasAnother |= named.equals(self);
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
            hasAnother |= descriptor.endsWith(")L" + self + ";");
            GuardedAnnotations.Declaration called = owner.equals(self) ? guarded.get(name + descriptor) : null;
            if (called != null && !isInTheSameGuard(called)) {
                found.add(type.getName() + "." + caller + ", line " + line + ", calls " + name
                        + " on its own bean, so @Guarded(\"" + called.guarded().value()
                        + "\") has no effect there. Move " + name + " to another bean");
            }
        }

        private boolean isInTheSameGuard(GuardedAnnotations.Declaration called) {
            return (called.isOnTheType() && !isPublic)
                    || guarded.values().stream()
                            .anyMatch(each -> each.method().getName().equals(caller)
                                    && each.guarded()
                                            .value()
                                            .equals(called.guarded().value()));
        }

        @Override
        public void visitEnd() {
            if (!hasAnother) {
                problems.addAll(found);
            }
        }
    }
}
